package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import api.Exported;
import api.SubnetLease;
import faults.Fleet;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import kube.ApiException;
import kube.Kind;
import kube.kcp.Kcp;
import org.awaitility.Awaitility;
import plane.Admin;
import plane.KcpServer;
import plane.install.Installer;
import settings.Settings;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.PrivateFiles;

/**
 * The real kcp from {@code PATH}, with leases that wait in workspaces. It is slow to start, so the
 * runs share it, and {@link #reset} undoes each.
 */
final class KcpStage implements AutoCloseable {
  static final Kind<SubnetLease> LEASES = Kind.of(SubnetLease.class);
  private static final String PARENT = "root:tenants";
  private static final int IN_FLIGHT = 16;
  private static final int WAVE = 25;

  final Path directory;
  final Settings settings;
  final Path kubeconfig;
  final ProcessHandle process;
  private final KcpServer server;
  private final Admin admin;
  private final Admin operator;

  private KcpStage(Path directory) {
    this.directory = directory;
    server = KcpServer.start(directory, line -> {});
    process =
        ProcessHandle.current()
            .children()
            .filter(child -> child.info().command().orElse("").endsWith("/kcp"))
            .findAny()
            .orElseThrow();
    kubeconfig = server.operatorKubeconfig();
    admin = new Admin(server.adminKubeconfig());
    operator = new Admin(kubeconfig);
    settings =
        Settings.parse("provider: kcp\nhttp: {listen: '127.0.0.1:0'}\n" + Stage.CONFIG)
            .with("stateDir", directory.resolve("state"));
  }

  /** Prepares kcp's data, for {@link #from}. */
  static Path template(int leases, int workspaces) throws IOException {
    return Prepared.folder(
        "kcp-%d-in-%d".formatted(leases, workspaces),
        folder -> {
          KcpStage stage = new KcpStage(folder);
          stage.fill(leases, workspaces);
          stage.stop();
        });
  }

  static KcpStage from(Path template) throws IOException {
    return new KcpStage(
        Prepared.copy(template, Files.createTempDirectory("tenure-bench"), "kcp", "kcp.port"));
  }

  /** The URL of the provider workspace. */
  String provider() {
    return at(settings.kcp().providerWorkspace().path());
  }

  /** The URL of the virtual workspace that serves the leases. */
  String export() {
    String slice = provider() + Kcp.SLICE.path("") + "/" + Exported.APPLICATIONS;
    return admin.send(HttpMethod.GET, slice, null).requiredAt("/status/endpoints/0/url").asString();
  }

  /** The URL of the leases of all workspaces. */
  String allLeases() {
    return export() + "/clusters/*" + LEASES.path("");
  }

  /** Takes away all that a contender has written. */
  void reset() {
    String all = allLeases();
    operator.waitUntil("the leases to be served", () -> operator.answers(all + "?limit=1"));
    JsonNode leases = operator.send(HttpMethod.GET, all, null).path("items");
    patch(leases, lease -> lease.has("status"), "/status", "{\"status\":null}");
    patch(
        leases,
        lease -> lease.path("metadata").has("finalizers"),
        "",
        "{\"metadata\":{\"finalizers\":null}}");
    for (Kind<?> kind : List.of(Kind.of(ConfigMap.class), Fleet.LEASES)) {
      admin.send(HttpMethod.DELETE, provider() + kind.path(settings.homeNamespace()), null);
    }
  }

  private void patch(JsonNode leases, Predicate<JsonNode> which, String part, String patch) {
    String export = export();
    List<JsonNode> chosen = leases.valueStream().filter(which).toList();
    Burst.each(
        chosen.size(),
        IN_FLIGHT,
        n -> {
          JsonNode metadata = chosen.get(n).path("metadata");
          String cluster = metadata.path("annotations").path("kcp.io/cluster").asString();
          String url = export + "/clusters/" + cluster + LEASES.path("");
          return operator
              .api()
              .send(
                  HttpMethod.PATCH,
                  url + "/" + metadata.path("name").asString() + part,
                  patch.getBytes(UTF_8));
        });
  }

  private void fill(int leases, int workspaces) {
    Installer installer =
        new Installer(admin, settings, Path.of(""), line -> {}).users(List.of(KcpServer.USER));
    installer.install();
    installer.workspace(PARENT);
    for (int from = 0; from < workspaces; from += WAVE) {
      List<String> wave =
          IntStream.range(from, Math.min(from + WAVE, workspaces)).mapToObj(n -> "w" + n).toList();
      // Polling often would cost kcp more than the workspaces do.
      wave.stream().map(this::makeWorkspace).toList().forEach(url -> await(url, "Ready", 500));
      wave.stream().map(this::bind).toList().forEach(url -> await(url, "Bound", 500));
      System.err.println(from + wave.size() + " of " + workspaces + " workspaces are made");
    }
    Burst.each(leases, IN_FLIGHT, n -> createLease("w" + n % workspaces, "o" + n));
  }

  /** Gives the URL of the Workspace. */
  String makeWorkspace(String name) {
    String manifest =
        "{apiVersion: tenancy.kcp.io/v1alpha1, kind: Workspace, spec: {}, metadata: {name: %s}}";
    return create(
        at(PARENT) + Kcp.WORKSPACE.path(""), Admin.manifests(manifest.formatted(name)).get(0));
  }

  /** Binds only the export that has the leases, and gives the URL of the binding. */
  String bind(String workspace) {
    ObjectNode binding = Admin.manifests(Path.of("k8s/kcp/tenant/applications.yaml")).get(0);
    binding.withObjectProperty("spec").remove("permissionClaims");
    return create(at(PARENT + ":" + workspace) + Kcp.BINDING.path(""), binding);
  }

  void await(String url, String phase, int pollMillis) {
    Awaitility.await(url + " to be " + phase)
        .atMost(Duration.ofMinutes(10))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(pollMillis))
        .pollInSameThread()
        .ignoreException(ApiException.class)
        .until(
            () -> admin.send(HttpMethod.GET, url, null).at("/status/phase").asString(""),
            phase::equals);
  }

  Uni<byte[]> createLease(String workspace, String name) {
    return admin.api().send(HttpMethod.POST, leasesOf(workspace), Json.bytes(Stage.lease(name)));
  }

  void deleteLease(String workspace, String name) {
    admin.send(HttpMethod.DELETE, leasesOf(workspace) + "/" + name, null);
  }

  private String leasesOf(String workspace) {
    return at(PARENT + ":" + workspace) + LEASES.path("");
  }

  private String create(String collection, JsonNode object) {
    admin.send(HttpMethod.POST, collection, object);
    return collection + "/" + object.at("/metadata/name").asString();
  }

  private String at(String path) {
    return Kcp.at(admin.api().server(), path);
  }

  private void stop() {
    operator.close();
    admin.close();
    server.close();
  }

  @Override
  public void close() throws IOException {
    stop();
    PrivateFiles.delete(directory);
  }
}
