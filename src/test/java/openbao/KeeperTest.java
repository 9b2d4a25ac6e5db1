package openbao;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import util.PrivateFiles;

/** Each test leaves the files as a crash would, and lets a new keeper take over. */
class KeeperTest {
  @Test
  void theWayFromInitToRevocationCanBeResumedAtEveryStep(@TempDir Path directory)
      throws IOException {
    try (LocalServer server = new LocalServer(directory)) {
      Blueprint plan = LocalServer.plan("{init: {shares: 5, threshold: 3}}");
      ServerFiles files = server.files;
      server.start();

      // The keys cannot be written at first; and init takes far longer than any other request may.
      Files.createDirectories(files.resolve("root-token/in-the-way"));
      BaoClient impatient = server.client("{requestTimeout: 1ms}");
      assertThatThrownBy(() -> server.run(() -> server.keeper.initialise(impatient, plan, false)))
          .hasMessageStartingWith("IOError");
      PrivateFiles.delete(files.resolve("root-token"));
      assertThat(server.holds(() -> server.keeper.initialise(impatient, plan, true))).isTrue();
      assertThat(server.requests).containsOnlyOnce("POST sys/init");
      String keys = files.read(ServerFiles.KEYS);
      String root = files.read("root-token");

      // Stored keys are never replaced, whatever the server says.
      assertThat(server.holds(() -> new Keeper(files).initialise(server.client, plan, true)))
          .isTrue();
      assertThatThrownBy(
              () -> server.run(() -> new Keeper(files).initialise(server.client, plan, false)))
          .hasMessageStartingWith("StorageMissing");
      assertThat(files.read(ServerFiles.KEYS)).isEqualTo(keys);

      // Storage that was found empty is not started on again.
      Path mark = server.run(server.keeper::markEmpty);
      assertThatThrownBy(() -> Keeper.checkStorage(files)).hasMessageStartingWith("StorageMissing");
      Files.delete(mark);
      Keeper.checkStorage(files);

      // An unseal was left half done, with a share that the next attempt sends again.
      server.user().post("sys/unseal", Map.of("key", server.keeper.readShares().get(0)));
      server.unseal();
      assertThat(files.has("init.pending")).isFalse();

      for (String step :
          List.of(
              "POST sys/auth/cert",
              "POST sys/policies/acl/socialweb-core",
              "POST auth/cert/certs/socialweb-core",
              "POST auth/cert/login",
              "POST auth/token/revoke-self")) {
        server.refusals.put(step, 500);
        assertThatThrownBy(() -> server.run(() -> new Keeper(files).bootstrap(server.client)))
            .hasMessageStartingWith(step);
        assertThat(files.has("root-token")).as(step).isTrue();
        assertThat(server.user().as(root).get("auth/token/lookup-self").code()).isEqualTo(200);
        server.refusals.clear();
      }
      server.run(() -> new Keeper(files).bootstrap(server.client));
      assertThat(server.user().as(root).get("auth/token/lookup-self").code()).isEqualTo(403);

      // The token was revoked, but its file not yet removed.
      files.write("root-token", root.getBytes(UTF_8));
      server.run(() -> new Keeper(files).bootstrap(server.client));
      assertThat(files.has("root-token")).isFalse();

      // Storage that was unsealed is never given up.
      Files.delete(files.resolve(ServerFiles.KEYS));
      for (boolean saysInitialized : List.of(true, false)) {
        assertThatThrownBy(
                () ->
                    server.run(
                        () -> new Keeper(files).initialise(server.client, plan, saysInitialized)))
            .hasMessageStartingWith("KeysMissing");
        assertThat(files.has("init.pending")).isFalse();
      }
    }
  }

  @Test
  void storageWhoseKeysNeverArrivedIsSetAsideAndInitialisedAgain(@TempDir Path directory)
      throws IOException {
    try (LocalServer server = new LocalServer(directory)) {
      Blueprint plan = LocalServer.plan("{}");
      server.start();
      server.run(() -> server.keeper.initialise(server.client, plan, false));
      Files.delete(server.files.resolve(ServerFiles.KEYS));

      assertThat(server.holds(() -> server.keeper.initialise(server.client, plan, true))).isFalse();
      server.kill();
      Path aside = server.run(() -> server.keeper.setAside(Instant.ofEpochSecond(7)));
      assertThat(aside).hasFileName("data.abandoned-7").isNotEmptyDirectory();

      Files.createDirectory(server.files.resolve(ServerFiles.DATA));
      server.start();
      server.open();
      server.run(() -> server.keeper.bootstrap(server.client));
      assertThat(server.user().tryLogin("cert", Declarations.CORE).code()).isEqualTo(200);
    }
  }
}
