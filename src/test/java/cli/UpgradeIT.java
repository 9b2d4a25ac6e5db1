package cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.contentOf;
import static testkit.World.eventually;

import api.GuestIdentityGrant;
import api.HostProcess;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import api.PortLease;
import api.SubnetLease;
import controllers.openbaoserver.BaoWorld;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import kube.Kind;
import openbao.LocalServer;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import plane.Server;
import support.Commands;
import support.OperatorProcess;
import support.OwnCluster;
import testkit.KubernetesWorld;
import testkit.World;

/**
 * Builds the last release from this repository's history, and upgrades from it. It needs the
 * installed artifact: {@code mvn install -Dquick -DskipTests}.
 */
class UpgradeIT {
  private static final String RELEASE = "19d19e8";

  @TempDir private static Path release;

  @BeforeAll
  static void build(@TempDir Path logs) throws IOException {
    Commands.run(
        logs,
        "bash",
        "-eo",
        "pipefail",
        "-c",
        "git archive $0 | tar -x -C \"$1\"",
        RELEASE,
        release);
    assertThat(Commands.run(logs, release.resolve("tenure"), "--version")).contains("0.1.0");
  }

  @Test
  void aRollingUpgradeUnderLoadLosesNoValueSecretIdentityOrProcess(@TempDir Path directory)
      throws Exception {
    try (OwnCluster cluster = new OwnCluster(directory)) {
      cluster.sh("'" + release.resolve("tenure") + "' install");
      try (KubernetesWorld world = cluster.newWorld()) {
        BaoWorld bao = new BaoWorld(world);
        String common =
            """
            workspaces: ['%1$s']
            http: {listen: '127.0.0.1:0'}
            subnets: {pools: [{cidr: 10.0.0.0/8, quota: 1000}]}
            ports: {pools: [{first: 19000, last: 19999}]}
            hostProcess: {allow: [{workspaces: ['%1$s'], exec: /usr/bin/sleep, argv: ['900']}]}
            openbao: {executable: '%2$s', workspaces: ['%1$s']}
            """
                .formatted(world.path("*"), LocalServer.executable());
        Path host =
            Files.writeString(
                directory.resolve("host.yaml"),
                common + "stateDir: '" + world.directory().resolve("state") + "'");
        Path pod =
            Files.writeString(directory.resolve("pod.yaml"), common + "controllers: [subnetlease]");
        List<String> old =
            List.of("env", "XDG_CACHE_HOME=" + directory, release.resolve("tenure").toString());
        Server oldHost = run(world, old, host);
        Server oldPod = run(world, old, pod);
        world.create("acme", OpenBaoServer.class, "main", BaoWorld.SIGNING);
        world.create("acme", PortLease.class, "web", "");
        bao.grant("acme", "g", "build-7", "{}");
        GuestIdentityGrant.Status guest = bao.granted("acme", "g", "Applied");
        OpenBaoStatus server = bao.showing("acme", "Ready", "Ready");
        world.create(
            "acme", HostProcess.class, "nap", "spec: {exec: /usr/bin/sleep, argv: ['900']}");
        eventually(() -> assertThat(pid(world)).isPositive());
        ProcessHandle nap = ProcessHandle.of(pid(world)).orElseThrow();
        world.closing(nap::destroy);
        bao.admin(server).putSecret("secret/data/x", "kept");

        Long port = world.get("acme", PortLease.class, "web").status().port();
        Traffic traffic = new Traffic(world);
        traffic.grant(100);

        traffic.during(() -> cluster.sh("tenure install"));
        traffic.during(oldHost::close);
        traffic.during(() -> run(world, OperatorProcess.command(), host));
        traffic.during(oldPod::close);
        traffic.during(() -> run(world, OperatorProcess.command(), pod));

        bao.grant("acme", "later", "build-8", "{}");
        bao.granted("acme", "later", "Applied");
        // The server restarts once, for its audit log and limits.
        OpenBaoStatus after = bao.ready("acme");
        assertThat(bao.processes()).hasSize(1);
        assertThat(nap.isAlive()).isTrue();
        assertThat(pid(world)).isEqualTo(nap.pid());
        assertThat(bao.admin(after).secret("secret/data/x")).isEqualTo("kept");
        assertThat(after)
            .extracting("address", "issuer", "caBundle")
            .containsExactly(
                server.address(), server.address() + "/v1/identity/oidc", server.caBundle());
        assertThat(bao.granted("acme", "g", "Applied"))
            .extracting("role", "audience", "clientCert")
            .containsExactly(guest.role(), guest.audience(), guest.clientCert());
        assertThat(world.get("acme", PortLease.class, "web").status().port()).isEqualTo(port);
        traffic.grant(10);
      }
    }
  }

  @Test
  void theReleasesExampleAndSnippetsPassAgainstThisArtifact(@TempDir Path logs) throws IOException {
    Path example = release.resolve("examples/embedded");
    Commands.run(
        logs,
        "mvn",
        "-B",
        "-q",
        "-f",
        example,
        "test",
        "-Dtenure.version=" + System.getProperty("tenure.version"));

    // Each snippet is part of that example, or of code that this build has compiled and run.
    StringBuilder code = new StringBuilder();
    for (Path folder : List.of(example.resolve("src"), Path.of("src/test/java/verticles"))) {
      try (Stream<Path> files = Files.walk(folder)) {
        files.filter(Files::isRegularFile).forEach(file -> code.append(contentOf(file.toFile())));
      }
    }
    String manual =
        Files.readString(release.resolve("docs/embedding.md"))
            + Files.readString(release.resolve("docs/controllers.md"));
    assertThat(
            Pattern.compile("(?s)```java\n(.*?)```")
                .matcher(manual)
                .results()
                .map(found -> found.group(1)))
        .isNotEmpty()
        .allSatisfy(
            snippet ->
                assertThat(code.toString())
                    .withFailMessage(snippet)
                    .containsIgnoringWhitespaces(snippet));
  }

  private static long pid(World world) {
    return world.get("acme", HostProcess.class, "nap").status().runtime().pid();
  }

  private static Server run(World world, List<String> launcher, Path config) throws IOException {
    List<String> command = new ArrayList<>(launcher);
    command.addAll(
        List.of("run", "--config=" + config, "--kubeconfig=" + world.operatorKubeconfig()));
    Server replica =
        world.closing(
            Server.start(command, Files.createTempFile(Path.of("target"), "upgrade", ".log")));
    eventually(() -> assertThat(contentOf(replica.log().toFile())).contains("Running"));
    return replica;
  }

  /** Leases that keep coming, and the value that each was first seen with. */
  private static final class Traffic {
    private final World world;
    private final Map<Integer, String> values = new HashMap<>();
    private int made;

    Traffic(World world) {
      this.world = world;
    }

    void during(ThrowingRunnable step) throws Exception {
      FutureTask<Void> running =
          new FutureTask<>(() -> assertThatCode(step::run).doesNotThrowAnyException(), null);
      new Thread(running).start();
      do {
        grant(10);
      } while (!running.isDone());
      running.get();
    }

    void grant(int count) {
      for (int n = 0; n < count; n++, made++) {
        world.create("w" + made % 20, SubnetLease.class, "l" + made, "");
      }
      eventually(() -> assertThat(shown()).hasSize(made));
      Map<Integer, String> now = shown();
      assertThat(now).containsAllEntriesOf(values);
      assertThat(now.values()).doesNotHaveDuplicates();
      values.putAll(now);
    }

    private Map<Integer, String> shown() {
      String all = world.admin().api().server() + Kind.of(SubnetLease.class).path("");
      return world
          .admin()
          .send(HttpMethod.GET, all, null)
          .path("items")
          .valueStream()
          .filter(lease -> lease.at("/status/prefix").isString())
          .collect(
              Collectors.toMap(
                  lease -> Integer.valueOf(lease.at("/metadata/name").asString().substring(1)),
                  lease -> lease.at("/status/prefix").asString()));
    }
  }
}
