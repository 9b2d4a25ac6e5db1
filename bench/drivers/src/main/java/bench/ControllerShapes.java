package bench;

import static org.assertj.core.api.Assertions.assertThat;

import api.ChildApplication;
import api.Cluster;
import api.Component.Pds;
import api.GuestIdentityGrant;
import api.HostProcess;
import api.MarketNetwork;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import bench.Trial.Cost;
import controllers.openbaoserver.BaoWorld;
import controllers.openbaoserver.SnapshotKeys;
import host.front.Front;
import host.front.FrontClient;
import host.process.RecordedProcesses;
import io.vertx.core.http.HttpMethod;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Function;
import java.util.stream.IntStream;
import openbao.BaoUser;
import plane.Programs;
import settings.Address;
import support.KcpWorld;
import testkit.World;
import tools.jackson.databind.JsonNode;

/** The other controllers' work in {@link ShapesBench}. Each time includes the tenants' creates. */
final class ControllerShapes {
  private ControllerShapes() {}

  /** Each Cluster shows the front, and a port of its own. */
  static List<Cost> clusters(Trial trial) {
    World world = trial.world;
    Path socket = world.directory().resolve("front.sock");
    Front front =
        new Front(new Address("127.0.0.1", 0), socket, world.directory().resolve("front.json"));
    world.vertx().deployVerticle(front).await();
    new FrontClient(world.vertx(), socket)
        .set(URI.create(world.admin().api().server()).getAuthority())
        .await();
    Sightings statuses =
        trial.watch(
            Cluster.class,
            status ->
                status.at("/front/ready").asBoolean(false)
                    && status.at("/front/heldPorts").size() == 1);
    var leases =
        trial
            .start("controllers: [cluster]\nfront: {socket: " + socket + ", workspaces: '$root:*'}")
            .leases();
    Burst.each(
        trial.size, trial.size, n -> leases.port(world.path(Trial.workspace(n)), "o" + n, "db"));
    Cost cost = trial.settle(Cluster.class, statuses, n -> Map.of("account", "a"));
    assertThat(values(statuses.await(trial.size), "/front/heldPorts/0/port"))
        .doesNotHaveDuplicates();
    return List.of(cost);
  }

  /**
   * Each application has two workspaces and a ready Pds, which are there before the time starts.
   */
  static List<Cost> childApplications(Trial trial) {
    ForkJoinPool threads = new ForkJoinPool(Trial.IN_FLIGHT);
    threads
        .submit(() -> IntStream.range(0, trial.size).parallel().forEach(n -> child(trial, n)))
        .join();
    threads.shutdown();
    List<Map<String, String>> apps =
        IntStream.range(0, trial.size).mapToObj(n -> Map.of("name", "a" + n)).toList();
    Burst.each(
        Trial.WORKSPACES,
        Trial.IN_FLIGHT,
        n -> trial.post(Trial.workspace(n), MarketNetwork.class, "net", Map.of("apps", apps)));
    Sightings statuses =
        trial.watch(
            ChildApplication.class,
            status -> status.at("/conditions/0/reason").asString("").equals("Ready"));
    trial.start("controllers: [childapplication]");
    Cost cost =
        trial.settle(
            ChildApplication.class,
            statuses,
            n -> Map.of("networkRef", Map.of("name", "net"), "app", "a" + n));
    assertThat(values(statuses.await(trial.size), "/workspace")).doesNotHaveDuplicates();
    return List.of(cost);
  }

  private static void child(Trial trial, int number) {
    String child = Trial.workspace(number) + ":a" + number;
    if (trial.world instanceof KcpWorld kcp) {
      // The world itself makes one workspace at a time.
      kcp.installer().workspace(kcp.path(child + ":app"));
    } else {
      List.of(child, child + ":app").forEach(trial.world::workspace);
    }
    Map<String, ?> ready = Map.of("status", Map.of("ready", true));
    trial
        .post(child + ":app", Pds.class, "p", Map.of())
        .chain(url -> trial.send(HttpMethod.PATCH, url + "/status", ready))
        .await()
        .indefinitely();
  }

  /** Until all run, and from their deletion until all have ended. */
  static List<Cost> hostProcesses(Trial trial) {
    World world = trial.world;
    Path sleep = Programs.onPath("sleep").orElseThrow();
    String config =
        """
        controllers: [hostprocess]
        hostProcess: {allow: [{workspaces: '$root:*', exec: %s, argv: ['600'], maxProcesses: %d}]}
        """
            .formatted(sleep, trial.size);
    Path state = world.settings(config).stateDirectory();
    world.closing(() -> RecordedProcesses.stopAll(state, Duration.ZERO));
    Sightings statuses =
        trial.watch(
            HostProcess.class, status -> status.path("phase").asString("").equals("Running"));
    trial.start(config);
    Cost starting =
        trial.settle(
            HostProcess.class,
            statuses,
            n -> Map.of("exec", sleep.toString(), "argv", List.of("600")));
    List<ProcessHandle> processes =
        values(statuses.await(trial.size), "/runtime/pid").stream()
            .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
            .distinct()
            .toList();
    assertThat(processes).hasSize(trial.size);
    Cost stopping =
        trial.time(
            () -> {
              trial.deleteAll(HostProcess.class);
              world
                  .admin()
                  .waitUntil(
                      "every end", () -> processes.stream().noneMatch(ProcessHandle::isAlive));
            });
    return List.of(starting, stopping);
  }

  /** All on one server, each for a guest of its own. The last guest must get its token. */
  static List<Cost> grants(Trial trial) {
    String workspace = Trial.workspace(0);
    BaoWorld bao = new BaoWorld(trial.world);
    Sightings statuses =
        trial.watch(GuestIdentityGrant.class, status -> status.path("applied").asBoolean(false));
    trial.start(bao.config("{probeInterval: 5s, syncInterval: 60s}"));
    trial.world.create(workspace, OpenBaoServer.class, "main", BaoWorld.SIGNING);
    OpenBaoStatus server = bao.ready(workspace);
    Cost cost =
        trial.time(
            () -> {
              Burst.each(
                  trial.size,
                  Trial.IN_FLIGHT,
                  n ->
                      trial.post(
                          workspace, GuestIdentityGrant.class, "vm" + n, grantFor("vm" + n)));
              statuses.await(trial.size);
            });
    assertThat(values(statuses.await(trial.size), "/role")).doesNotHaveDuplicates();
    String last = "vm" + (trial.size - 1);
    GuestIdentityGrant.Status grant = bao.granted(workspace, last, "Applied");
    bao.user(server, grant.clientCert(), grant.clientKey())
        .login("guest", "guest-" + last)
        .read("identity/oidc/token/" + grant.role(), "/data/token");
    return List.of(cost);
  }

  /** The commands {@code snapshot} and {@code restore}, for so many secrets of 600 kB of noise. */
  static List<Cost> snapshots(Trial trial) {
    World world = trial.world;
    String workspace = Trial.workspace(0);
    BaoWorld bao = new BaoWorld(world);
    SnapshotKeys keys = unchecked(() -> SnapshotKeys.in(world));
    String config = bao.config("{probeInterval: 5s, syncInterval: 60s, " + keys.config() + "}");
    trial.start(config);
    world.create(workspace, OpenBaoServer.class, "main", BaoWorld.SIGNING);
    BaoUser admin = bao.admin(bao.ready(workspace));
    byte[] noise = new byte[600_000];
    for (int n = 0; n < trial.size; n++) {
      new Random(n).nextBytes(noise);
      admin.putSecret("secret/data/" + n, Base64.getEncoder().encodeToString(noise));
    }
    Function<List<Object>, Cost> command =
        words ->
            trial.time(
                () ->
                    assertThat(unchecked(() -> bao.command(config, words.toArray())))
                        .startsWith("0 "));
    Cost taking = command.apply(List.of("snapshot", world.path(workspace), "main"));
    Path folder = unchecked(keys::all).get(0).getParent();
    trial.stop();
    return List.of(
        taking, command.apply(List.of("restore", folder, "--key", keys.key(), "--replace")));
  }

  private static <T> T unchecked(Callable<T> call) {
    try {
      return call.call();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  private static Map<String, ?> grantFor(String guest) {
    return Map.of(
        "computeVMRef", Map.of("name", guest), "entity", "guest-" + guest, "api", "a", "actx", "b");
  }

  private static List<String> values(List<JsonNode> statuses, String pointer) {
    return statuses.stream().map(status -> status.requiredAt(pointer).asString()).toList();
  }
}
