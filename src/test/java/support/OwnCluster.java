package support;

import java.io.IOException;
import java.nio.file.Path;
import plane.Admin;
import plane.ControlPlane;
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
    return Commands.sh(directory, kubeconfig(), script);
  }

  @Override
  public void close() {
    admin.close();
    plane.close();
  }
}
