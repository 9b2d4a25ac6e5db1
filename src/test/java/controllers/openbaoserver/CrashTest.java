package controllers.openbaoserver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import api.OpenBaoServer;
import api.OpenBaoStatus;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import plane.Server;
import settings.Settings;
import support.OperatorProcess;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import util.Json;
import util.PrivateFiles;
import verticles.Tenure;

/** The operator is a process of its own here, and is killed outright. */
@ExtendWith(TenureExtension.class)
class CrashTest {
  @Test
  void theOperatorCanBeKilledAtEachStepAndTheServerEndsReady(KubernetesWorld world)
      throws IOException {
    BaoWorld bao = new BaoWorld(world);
    Settings settings =
        world.settings(bao.config("") + "replicas: {leaseDuration: 3s, renewInterval: 500ms}");
    world.create("acme", OpenBaoServer.class, "main", "");
    Path servers = settings.stateDirectory().resolve("openbaoservers");
    List<Predicate<Set<String>>> steps =
        List.of(
            files -> files.contains("config.json"),
            files -> files.contains("init.pending") || files.contains("unseal-keys.json"),
            files -> files.contains("unseal-keys.json"),
            files -> !files.contains("init.pending"),
            files -> !files.contains("root-token"));
    StringBuilder output = new StringBuilder();
    for (Predicate<Set<String>> reached : steps) {
      Server operator = OperatorProcess.run(world, settings, world.operatorKubeconfig());
      await()
          .atMost(World.PATIENCE.multipliedBy(2))
          .pollInterval(Duration.ofMillis(2))
          .ignoreException(UncheckedIOException.class)
          .until(() -> reached.test(names(servers)));
      operator.kill();
      output.append(Files.readString(operator.log()));
    }
    int port = Server.freePort();
    Server operator =
        OperatorProcess.run(
            world, settings.with("http.listen", "127.0.0.1:" + port), world.operatorKubeconfig());
    OpenBaoStatus ready = bao.ready("acme");
    bao.admin(ready).putSecret("secret/data/x", "kept");
    String share =
        Json.MAPPER
            .readTree(BaoWorld.read(ready.refs().unsealKeys()))
            .at("/keys_base64/0")
            .asString();

    Path keys = BaoWorld.file(ready.refs().unsealKeys());
    Path away = Files.move(keys, world.directory().resolve("keys"));
    bao.admin(ready).post("sys/seal", Map.of());
    World.eventually(() -> assertThat(metrics(port)).contains("tenure_openbao_sealed_servers 1"));
    output.append(metrics(port));
    operator.kill();
    Files.move(away, keys);
    bao.kill(ready);
    world.start(bao.config(""));

    assertThat(bao.admin(bao.restarted("acme", ready)).secret("secret/data/x")).isEqualTo("kept");
    assertThat(bao.processes()).hasSize(1);
    assertThat(names(servers))
        .filteredOn(name -> name.startsWith("data.abandoned-"))
        .hasSizeLessThan(2);
    assertThat(output + Files.readString(operator.log()))
        .isNotBlank()
        .doesNotContain(share, "PRIVATE KEY")
        .doesNotContainPattern(BaoWorld.TOKEN);
  }

  @Test
  void aServerThatIsKilledDuringInitEndsReady(KubernetesWorld world) throws IOException {
    BaoWorld bao = new BaoWorld(world);
    world.start(bao.config(""));
    world.create("acme", OpenBaoServer.class, "main", "");
    Path directory =
        BaoWorld.directory(
            bao.until("acme", "main", status -> assertThat(status.refs()).isNotNull()));
    World.eventually(() -> assertThat(bao.processes()).hasSize(1));
    ProcessHandle process = bao.processes().get(0);

    // By then Raft has written its first state, and init has rarely answered.
    await()
        .atMost(World.PATIENCE)
        .pollInterval(Duration.ofMillis(2))
        .ignoreException(NoSuchFileException.class)
        .until(
            () ->
                Files.readString(directory.resolve("server.log"))
                    .contains("entering follower state"));
    process.destroyForcibly();

    bao.ready("acme");
    assertThat(names(directory))
        .filteredOn(name -> name.startsWith("data.abandoned-"))
        .hasSizeLessThan(2);
  }

  @Test
  void storageWhoseKeysEndedWithTheOperatorIsSetAsideOnce(KubernetesWorld world)
      throws IOException {
    BaoWorld bao = new BaoWorld(world);
    Path directory = bao.home("acme").resolve("main");
    Path obstacle = PrivateFiles.directory(directory.resolve("root-token/in-the-way")).getParent();
    Tenure first = world.start(bao.config(""));
    world.create("acme", OpenBaoServer.class, "main", "");
    bao.failed("acme", "main", "IOError");
    world.stop(first);
    PrivateFiles.delete(obstacle);

    world.start(bao.config(""));

    bao.ready("acme");
    assertThat(names(directory)).filteredOn(name -> name.startsWith("data.abandoned-")).hasSize(1);
  }

  private static String metrics(int port) throws IOException {
    try (InputStream page =
        URI.create("http://127.0.0.1:" + port + "/metrics").toURL().openStream()) {
      return new String(page.readAllBytes(), UTF_8);
    }
  }

  private static Set<String> names(Path directory) throws IOException {
    if (!Files.exists(directory)) {
      return Set.of();
    }
    try (Stream<Path> tree = Files.walk(directory, 3)) {
      return tree.map(path -> path.getFileName().toString()).collect(Collectors.toSet());
    }
  }
}
