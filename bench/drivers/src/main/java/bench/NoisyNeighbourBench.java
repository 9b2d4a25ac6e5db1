package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import api.SubnetLease;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import kube.Kind;
import plane.Admin;
import plane.Server;
import settings.Settings;
import support.ApiProxy;

/**
 * A quiet tenant's leases beside an ordinary backlog, and beside everything at once that other
 * tenants can do with their ordinary role. Tenure has the heap of the shipped pod.
 */
final class NoisyNeighbourBench {
  private static final Kind<SubnetLease> LEASES = Kind.of(SubnetLease.class);
  private static final String POD = "TENURE_JAVA_OPTS=-XX:MaxRAM=1g";
  private static final int SAMPLES = 300;

  /** One situation's figures over all runs. */
  private record Figures(Samples start, Samples p50, Samples p99, Samples rss) {
    Figures() {
      this(new Samples(), new Samples(), new Samples(), new Samples());
    }
  }

  private NoisyNeighbourBench() {}

  public static void main(String[] arguments) throws IOException {
    Contender.TENURE.train();
    Figures ordinary = new Figures();
    Figures noisy = new Figures();
    Path backlog = Stage.template(5000, 1);
    for (int run = 0; run < Report.runs(); run++) {
      try (Stage stage = Stage.from(backlog)) {
        measure(stage, ordinary);
      }
      try (Stage stage = Stage.empty();
          ServerSocket silent = new ServerSocket(0, 1000, InetAddress.getLoopbackAddress());
          ApiProxy proxy = new ApiProxy(stage.plane)) {
        makeNoise(stage, silent.getLocalPort());
        proxy.when(seen -> seen.has("/subnetleases"), passage -> passage.answer(500, "{}"));
        start(stage, proxy.kubeconfig("admin"));
        measure(stage, noisy);
      }
    }
    Report.table("A quiet tenant", "Beside", "First grant, s", "p50 ms", "p99 ms", "Peak RSS, MiB");
    Report.row("5,000 queued leases", ordinary.start, ordinary.p50, ordinary.p99, ordinary.rss);
    Report.row("All the noise", noisy.start, noisy.p50, noisy.p99, noisy.rss);
    Targets.atMost(
        "A quiet tenant's p99 in noise, over that beside a backlog",
        2,
        noisy.p99.over(ordinary.p99));
  }

  private static void measure(Stage stage, Figures figures) throws IOException {
    stage.createLeases("quiet", 0, 1, 1);
    Grants grants = stage.watch(LEASES.path("quiet0"), "/status/prefix");
    stage.awaitCalm();
    long began = System.nanoTime();
    Server tenure = start(stage, stage.kubeconfig());
    figures.start.add((grants.await(1) - began) / 1e9);
    List<Long> sent = new ArrayList<>();
    while (sent.size() < SAMPLES) {
      sent.add(LatencyBench.create(stage, sent.size() + 1));
      stage.vertx.timer(10).await();
    }
    Samples waits = new Samples();
    IntStream.range(0, SAMPLES)
        .forEach(n -> waits.add((grants.await("quiet-" + (n + 1)) - sent.get(n)) / 1e6));
    figures.p50.add(waits.median());
    figures.p99.add(waits.percentile(99));
    figures.rss.add(Stage.status(tenure, "VmHWM") / 1024);
  }

  private static Server start(Stage stage, Path kubeconfig) throws IOException {
    Settings settings =
        Settings.load(stage.config())
            .with("controllers", List.of("subnetlease", "childapplication"))
            .with("http.listen", "127.0.0.1:0");
    Path config = Files.createTempFile(stage.log().getParent(), "tenure", ".yaml");
    Files.writeString(config, settings.toYaml());
    List<String> command =
        List.of(
            "env",
            POD,
            "./tenure",
            "run",
            "--config",
            config.toString(),
            "--kubeconfig",
            kubeconfig.toString());
    return stage.keep(Server.start(command, Path.of(config + ".log")));
  }

  private static void makeNoise(Stage stage, int silentPort) throws IOException {
    // A lease that is deleted while Tenure is down makes the sweep list everything.
    stage.createLeases("gone", 0, 1, 1);
    Grants grants = stage.watch(LEASES.path("gone0"), "/status/prefix");
    try (Server first = start(stage, stage.kubeconfig())) {
      grants.await(1);
    }
    stage.admin.send(HttpMethod.DELETE, stage.admin.api().server() + LEASES.path("gone0"), null);
    createHeavy(stage, "megabyte", 1, 250, 1_000_000);
    createHeavy(stage, "wide--w", 21, 21 * 128, 250_000);
    createHeavy(stage, "largest", 1, 400, 1_400_000);
    stage.createLeases("stalled--w", 0, 400, 4);
    stallStatusWrites(stage, silentPort);
    stage.createLeases("deep", 0, 0, 1);
    String deep =
        """
        {"apiVersion": "%1$s", "kind": "SubnetLease", "metadata": {"name": "deep", "managedFields": [{
         "manager": "m", "operation": "Update", "apiVersion": "%1$s", "fieldsType": "FieldsV1",
         "fieldsV1": %2$s}]}}"""
            .formatted(LEASES.apiVersion(), "{\"f:a\":".repeat(600) + "{}" + "}".repeat(600));
    String url = stage.admin.api().server() + LEASES.path("deep0");
    stage.admin.api().send(HttpMethod.POST, url, deep.getBytes(UTF_8)).await().indefinitely();
  }

  private static void createHeavy(
      Stage stage, String prefix, int workspaces, int count, int bytes) {
    stage.createLeases(prefix, 0, 0, workspaces);
    Map<String, String> owner =
        Map.of(
            "apiVersion", "example.com/v1", "kind", "Thing", "uid", "u", "name", "x".repeat(bytes));
    stage.post(
        count,
        n -> LEASES.path(prefix + n % workspaces),
        n ->
            Map.of(
                "apiVersion", LEASES.apiVersion(),
                "kind", LEASES.name(),
                "metadata", Map.of("name", "l" + n, "ownerReferences", List.of(owner))));
  }

  /** The webhook's port accepts connections and never answers. */
  private static void stallStatusWrites(Stage stage, int port) {
    String webhook =
        """
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {name: stall}
        webhooks:
          - name: stall.example.com
            admissionReviewVersions: [v1]
            sideEffects: None
            timeoutSeconds: 30
            clientConfig: {url: "https://127.0.0.1:%d/"}
            rules:
              - {apiGroups: ["*"], apiVersions: ["*"], operations: [UPDATE], resources: [subnetleases/status]}
            namespaceSelector:
              matchExpressions:
                - key: kubernetes.io/metadata.name
                  operator: In
                  values: [stalled--w0, stalled--w1, stalled--w2, stalled--w3]
        """;
    stage.admin.create(stage.admin.api().server(), Admin.manifests(webhook.formatted(port)).get(0));
  }
}
