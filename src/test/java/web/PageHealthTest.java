package web;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.ChildApplication;
import api.Component;
import api.GuestIdentityGrant;
import api.HostProcess;
import api.MarketNetwork;
import api.PortLease;
import api.SubnetLease;
import bus.Grant;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import plane.Server;
import settings.Settings;
import support.ApiProxy;
import support.OnEachProvider;
import support.OperatorProcess;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Contexts;
import util.Json;
import verticles.Tenure;

/** A real browser on a running operator: whether the page tells the truth of how things stand. */
@ExtendWith(BrowserExtension.class)
class PageHealthTest {
  private static final String HTTP = "\nhttp: {listen: '127.0.0.1:0'}\n";
  private static final String LEASES = "controllers: [subnetlease]" + HTTP;
  private static final String CALM = "Nothing is failing or waiting";

  private static String row(String name) {
    return "#troubles tr[data-key$=' " + name + "']";
  }

  private static String explanation(
      Site site, World world, String kind, String workspace, String name) {
    return site.text(
        "/api/explain?kind=%s&workspace=%s&name=%s".formatted(kind, world.path(workspace), name));
  }

  /** Leaves a lease named {@code late} waiting for the block of one named {@code db}. */
  static void contend(World world, String workspace, int block) {
    String spec = "spec: {prefix: 10.100." + block + ".0/24}";
    world.create(workspace, SubnetLease.class, "db", spec);
    eventually(
        () ->
            assertThat(world.get(workspace, SubnetLease.class, "db").status().prefix())
                .isNotNull());
    world.create(workspace, SubnetLease.class, "late", spec);
  }

  @OnEachProvider
  void anObjectThatIsNotWellIsListedWithItsReason(World world, Browser browser) throws IOException {
    Path exits = Files.writeString(world.directory().resolve("exits"), "#!/bin/sh\nexit 3\n");
    assertThat(exits.toFile().setExecutable(true)).isTrue();
    Site site =
        Site.of(
            world.start(
                "controllers: [childapplication, hostprocess, openbaoserver, guestidentitygrant]"
                    + HTTP
                    + "hostProcess: {allow: [{workspaces: ['$root:acme'], exec: %s}]}"
                        .formatted(exits)));
    world.create("acme", MarketNetwork.class, "market", "spec: {apps: [{name: shop}]}");
    world.workspace("acme:shop");
    world.create("acme:shop:app", Component.Relay.class, "firehose", "");
    world.patchStatus(
        "acme:shop:app", Component.Relay.class, "firehose", "{ready: false, phase: Failed}");
    world.create(
        "acme", ChildApplication.class, "shop", "spec: {networkRef: {name: market}, app: shop}");
    world.create(
        "acme",
        HostProcess.class,
        "exits",
        "spec: {exec: %s, restartPolicy: Always}".formatted(exits));
    world.create(
        "acme",
        GuestIdentityGrant.class,
        "grant",
        "spec: {computeVMRef: {name: a}, entity: guest-a, api: store, actx: blue, scopes: [read]}");
    browser.open(site.url());

    browser.await(row("shop"), "failing", "ComponentFailed", "firehose");
    browser.await(row("exits"), "failing", "BackOff");
    browser.await(row("grant"), "waiting", "Pending", "no running OpenBaoServer");
    assertThat(explanation(site, world, "childapplication", "acme", "shop"))
        .contains("\"state\":\"FAILING\",\"reason\":\"ComponentFailed");

    world.patchStatus(
        "acme:shop:app", Component.Relay.class, "firehose", "{ready: true, phase: Running}");
    eventually(() -> assertThat(browser.count(row("shop"))).isZero());
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void aLeaseStaysListedUnderAWarningWhileTheApiServerIsAway(KubernetesWorld world, Browser browser)
      throws IOException {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Tenure tenure =
        world
            .tenure(LEASES + "replicas: {leaseDuration: 3s, renewInterval: 500ms}")
            .kubeconfig(proxy.kubeconfig("operator"));
    browser.open(Site.of(world.start(tenure)).url());
    contend(world, "acme", 1);
    browser.await(row("late"), "waiting", "10.100.1.0/24");

    Runnable restore = proxy.when(any -> true, ApiProxy.Passage::cut);
    proxy.cutWatches("");
    browser.await(row("late"), "waiting", "10.100.1.0/24", "last known");
    browser.await("#warnings", "Tenure is not ready", "API server");
    assertThat(browser.text("#status")).isEqualTo("Not ready");
    browser.screenshot("away", 1360);

    world.delete("acme", SubnetLease.class, "late");
    restore.run();
    browser.await("#troubles", CALM);
    browser.await("#status", "Ready");
    eventually(() -> assertThat(browser.text("#pools")).doesNotContain("waiting"));
    assertThat(browser.text("#troubles")).contains(CALM);
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void poolsThatAreNotLoadedAreNotDrawnEmpty(KubernetesWorld world, Browser browser) {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Runnable restore = proxy.when(any -> true, ApiProxy.Passage::cut);
    Site site =
        Site.of(world.deploy(world.tenure(LEASES).kubeconfig(proxy.kubeconfig("operator"))));
    browser.open(site.url());

    browser.await("#pools", "Not loaded: the subnet pools");
    browser.await("#troubles", "Not known");
    assertThat(browser.count(".map")).isZero();
    assertThat(site.answer("/api/pools")).startsWith("503 the subnet pools are not loaded");

    restore.run();
    world.create("acme", SubnetLease.class, "db", "");
    browser.await("#pools", "1 of 256 held");

    String pages = world.home(Kind.of(ConfigMap.class));
    JsonNode page =
        world
            .admin()
            .find(pages)
            .orElseThrow()
            .path("items")
            .valueStream()
            .filter(
                each ->
                    each.toString().contains("10.100.0.0/24")
                        && !each.at("/metadata/name").asString().contains("history"))
            .findFirst()
            .orElseThrow();
    ObjectNode damage = Json.object();
    page.path("data")
        .propertyNames()
        .forEach(key -> damage.withObjectProperty("data").put(key, "junk"));
    world
        .admin()
        .send(HttpMethod.PATCH, pages + "/" + page.at("/metadata/name").asString(), damage);
    browser.await("#pools", "Not loaded", page.at("/metadata/name").asString());
    assertThat(browser.count(".map")).isZero();
    assertThat(site.answer("/api/pools")).startsWith("503 ").contains("mended or deleted");
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void dataThatIsNotFreshIsDimmedAndShowsItsAge(World world, Browser browser) throws IOException {
    Site site = new Site(Server.freePort());
    Settings settings = world.settings(LEASES).with("http.listen", "127.0.0.1:" + site.port());
    Server operator = OperatorProcess.run(world, settings, world.operatorKubeconfig());
    eventually(() -> site.text("/readyz"));
    browser.open(site.url());
    browser.await("#status", "Ready");
    browser.await("#pools", "0 of 256 held");
    assertThat(browser.count(".stale")).isZero();

    browser.click("#paused");
    assertThat(browser.text("#status")).isEqualTo("Paused");
    assertThat(browser.count("#troubles.stale, #pools.stale")).isEqualTo(2);
    eventually(() -> assertThat(browser.text("#age")).matches("the data is ([3-9]|\\d\\d) s old"));

    OperatorProcess.signal(operator, "STOP");
    try {
      browser.click("#paused");
      browser.await("#status", "No answer");
      assertThat(browser.text("#age")).matches("the data is \\d+ s old");
      eventually(() -> assertThat(browser.count("#troubles.stale, #pools.stale")).isEqualTo(2));
    } finally {
      OperatorProcess.signal(operator, "CONT");
    }
    browser.await("#age", "live");
  }

  @OnEachProvider
  void everyReplicaShowsTheSamePicture(World world, Browser browser) throws IOException {
    Site pod = Site.of(world.start(LEASES));
    // This one opens no port, as an embedded replica need not.
    world.start("controllers: [subnetlease, portlease]");
    Tenure third = world.start(LEASES);
    eventually(
        () ->
            assertThat(pod.json("/api/overview").path("replicas").findValues("subnetlease"))
                .hasSize(3)
                .allMatch(share -> share.asDouble() > 0.2 && share.asDouble() < 0.5));
    List<String> workspaces = List.of("a", "b", "c", "d", "e", "f");
    workspaces.forEach(workspace -> contend(world, workspace, workspaces.indexOf(workspace)));
    world.create("a", PortLease.class, "web", "spec: {port: 20080}");
    world.create("a", PortLease.class, "lost", "spec: {pool: nowhere}");

    for (Site site : List.of(pod, Site.of(third))) {
      browser.open(site.url() + "/?q=20080");
      browser.await("#found", "20080", "web", world.path("a"));
      browser.await("#past", "Nobody else has held it");
      browser.open(site.url());
      browser.await("#troubles", "7 in all", "lost");
      browser.await("#pools", "6 of 256 held", "6 waiting", "1 of 10,000 held");
      browser.await("#replicas", "subnetlease", "host-bound controllers");
      assertThat(browser.count("#replicas .settled")).isEqualTo(3);
      assertThat(explanation(site, world, "portlease", "a", "lost")).contains("InvalidSpec");
    }
    workspaces.parallelStream()
        .forEach(
            each ->
                assertThat(explanation(pod, world, "subnetlease", each, "late"))
                    .contains("WAITING"));
    browser.screenshot("replicas", 1360);

    browser.open("about:blank");
    String questions = world.home(Kind.of(Lease.class)) + "?labelSelector=socialweb.computer/page";
    eventually(
        () -> assertThat(world.admin().find(questions).orElseThrow().path("items")).isEmpty());
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void aReplicaThatGivesNoAnswerIsNamedAndItsLastWordsStay(KubernetesWorld world, Browser browser) {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Site site =
        Site.of(world.start(LEASES + "replicas: {leaseDuration: 3s, renewInterval: 500ms}"));
    Tenure host =
        world.start(
            world.tenure("controllers: [portlease]").kubeconfig(proxy.kubeconfig("operator")));
    world.create("acme", PortLease.class, "lost", "spec: {pool: nowhere}");
    browser.open(site.url());
    browser.await(row("lost"), "InvalidSpec");

    proxy.when(seen -> seen.body().contains("socialweb.computer/answer"), ApiProxy.Passage::cut);

    browser.await(row("lost"), "InvalidSpec", "last known");
    browser.await("#warnings", "gives no answer");
    browser.await("#status", "1 of 2 replicas ready");
    browser.await("#pools", "Not loaded: the port pools", "0 of 256 held");
    assertThat(site.answer("/api/explain?kind=portlease&workspace=a&name=b"))
        .startsWith("503 not known");

    world.stop(host);
    browser.await("#warnings", "No replica runs the host-bound controllers");
    assertThat(browser.text("#troubles")).contains("Not known");
    assertThat(browser.text("#status")).isEqualTo("Partly served");
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void theBacklogsPeakOutlastsABurst(KubernetesWorld world, Browser browser) {
    ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
    Tenure tenure =
        world
            .tenure(LEASES + "subnets: {pools: [{cidr: 10.0.0.0/8, quota: 1000}]}")
            .kubeconfig(proxy.kubeconfig("operator"));
    world.start(tenure);
    // The ledger's writes wait until all are sent, so that the peak is known.
    CompletableFuture<Void> sent = new CompletableFuture<>();
    proxy.when(
        seen -> seen.isWrite() && seen.has("configmaps"),
        passage -> sent.thenRun(passage::forward));
    List<Future<Grant>> grants =
        IntStream.range(0, 500)
            .mapToObj(
                n -> Contexts.future(tenure.leases().subnet(world.path("acme"), "c", "p" + n)))
            .toList();
    sent.complete(null);
    Future.all(grants).await();
    browser.open(Site.of(tenure).url());

    String cell = "#bus tr[data-key$='leases.host'] [data-label='%s']";
    browser.await(cell.formatted("Peak"), "500");
    assertThat(browser.text(cell.formatted("Backlog"))).isEqualTo("0");
    assertThat(browser.text(cell.formatted("p99"))).matches("[\\d.]+ m?s");
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void theLastFiveMinutesFallToZero(World world, Browser browser) {
    Tenure tenure = world.start(world.tenure(LEASES).clock(world.clock()));
    world.create("acme", SubnetLease.class, "db", "");
    browser.open(Site.of(tenure).url());
    String runs = "#controllers tr[data-key=subnetlease] td[data-label=Runs]";
    String messages = "#bus tr[data-key$='leases.objects'] [data-label=Messages]";
    browser.await("#pools", "1 of 256 held");
    eventually(
        () -> assertThat(browser.text(runs) + " " + browser.text(messages)).matches("[2-9] [1-9]"));
    browser.await("#busiest", world.path("acme"));

    world.clock().advance(Duration.ofMinutes(5));

    eventually(
        () -> assertThat(browser.text(runs) + " " + browser.text(messages)).isEqualTo("0 0"));
    assertThat(browser.text("#busiest")).isEqualTo("Nothing has run.");
  }
}
