package cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.contentOf;
import static testkit.World.eventually;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import plane.Server;
import support.GuideBlock;
import support.OperatorProcess;
import support.OwnCluster;

/** The chart, with the real helm on a real API server. A process stands in for its pods. */
class HelmChartTest {
  private static final String CHART = "tenure k8s/kubernetes --namespace ops ";
  private static final String MAY =
      "(kubectl auth can-i --as system:serviceaccount:ops:tenure-deployment %s || true) 2>/dev/null";

  @Test
  void itInstallsWhatThePodsNeedAndNoMoreAndLeavesTheLedger(@TempDir Path directory)
      throws IOException {
    try (OwnCluster cluster = new OwnCluster(directory)) {
      assertThatThrownBy(() -> cluster.sh("helm template " + CHART))
          .hasMessageContaining("set image to");
      cluster.sh("helm lint k8s/kubernetes --strict --set image=tenure:local");
      cluster.sh(
          GuideBlock.HELM.script().replace("tenure-system", "ops")
              + " --set replicas=3"
              + " --set 'config.subnets.pools[0].cidr=10.7.0.0/16'");
      assertThat(
              cluster.sh(
                  "kubectl -n ops get deployment tenure -o jsonpath='{.spec.replicas} {..image}'"))
          .startsWith("3 REGISTRY/tenure:");

      try (Server pod = runAsThePod(cluster, directory)) {
        cluster.sh(
            """
            kubectl create namespace acme
            kubectl create namespace acme--shop
            kubectl create namespace acme--shop--app
            kubectl -n acme create rolebinding edit --clusterrole=edit --user=alice
            kubectl apply -f k8s/examples/childapplication.yaml
            """);
        eventually(
            () ->
                cluster.sh(
                    "kubectl --as alice -n acme apply -f - <<<'#\n{apiVersion: socialweb.computer/v1alpha1, kind: SubnetLease, metadata: {name: a}}'"));
        eventually(
            () ->
                assertThat(cluster.sh("kubectl -n acme get subnetleases,childapplications"))
                    .contains("10.7.0.0/24", "WaitingForComponents"));
        assertThat(contentOf(pod.log().toFile())).doesNotContain("403", "forbidden");
      }
      assertThat(
              cluster.sh(
                  MAY.formatted("create hostprocesses")
                      + ";"
                      + MAY.formatted("get secrets")
                      + ";"
                      + MAY.formatted("patch childapplications")))
          .isEqualTo("no\nno\nyes\n");

      cluster.sh(
          "helm upgrade " + CHART + "--reuse-values --set 'config.controllers={subnetlease}'");
      eventually(
          () -> assertThat(cluster.sh(MAY.formatted("patch childapplications"))).isEqualTo("no\n"));

      cluster.sh("helm uninstall tenure --namespace ops");
      assertThat(
              cluster.sh(
                  "kubectl get subnetleases -A; kubectl -n ops get configmaps --show-labels"))
          .contains("10.7.0.0/24", "socialweb.computer/ledger");
    }
  }

  private static Server runAsThePod(OwnCluster cluster, Path directory) throws IOException {
    String shipped =
        cluster.sh(
            "kubectl -n ops get configmap tenure-config -o jsonpath='{.data.tenure\\.yaml}'");
    Path config =
        Files.writeString(
            directory.resolve("pod.yaml"), shipped.replace("0.0.0.0:8080", "127.0.0.1:0"));
    Path kubeconfig = Files.copy(cluster.kubeconfig(), directory.resolve("pod.kubeconfig"));
    cluster.sh(
        "kubectl --kubeconfig '"
            + kubeconfig
            + "' config set-credentials admin --token $(kubectl -n ops create token tenure-deployment)");
    return Server.start(
        OperatorProcess.command("run", "--config=" + config, "--kubeconfig=" + kubeconfig),
        directory.resolve("pod.log"));
  }
}
