package support;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import plane.Admin;
import plane.ControlPlane;
import plane.Programs;
import testkit.KubernetesWorld;

/** An empty cluster, for a test that installs or removes what all others share. */
public final class OwnCluster implements AutoCloseable {
  private final Path directory;
  private final ControlPlane plane;
  private final Admin admin;

  public OwnCluster(Path directory) {
    this.directory = directory;
    plane = new ControlPlane(directory.resolve("plane"), System.out::println).start();
    admin = new Admin(kubeconfig());
  }

  public ControlPlane plane() {
    return plane;
  }

  public Path kubeconfig() {
    return plane.kubeconfig("admin");
  }

  /** Call once Tenure is installed. */
  public KubernetesWorld newWorld() {
    return new KubernetesWorld(plane, admin);
  }

  /** Runs a line of shell in which kubectl, helm and tenure reach this cluster as administrator. */
  public String sh(String script) throws IOException {
    String functions =
        """
        export KUBECONFIG=$1 KUBECACHEDIR=$2/kubectl HELM_CACHE_HOME=$2/helm
        PATH=$(dirname "$3"):$(dirname "$4"):$PATH
        shift 4
        launcher=("$@")
        tenure() { "${launcher[@]}" "$@"; }
        """;
    List<Object> words =
        new ArrayList<>(
            List.of(
                "bash",
                "-euo",
                "pipefail",
                "-c",
                functions + script,
                "bash",
                kubeconfig(),
                directory,
                Programs.find("kubectl", System.out::println),
                Programs.find("helm", System.out::println)));
    words.addAll(OperatorProcess.command());
    words.add(words.indexOf("-cp"), "-Dtenure.home=" + Path.of("").toAbsolutePath());
    return Commands.run(directory, words.toArray());
  }

  @Override
  public void close() {
    admin.close();
    plane.close();
  }
}
