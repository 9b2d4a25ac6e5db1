package openbao.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import openbao.LocalServer;
import openbao.client.BaoClient;
import openbao.files.ServerFiles;
import openbao.spec.Declarations;
import openbao.spec.ServerSpec;
import openbao.sync.Unsealer.KeyState;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import util.PrivateFiles;

/** Each test leaves the files as a crash would, and lets a new unsealer take over. */
class UnsealerTest {
  @Test
  void theWayFromInitToRevocationCanBeResumedAtEveryStep(@TempDir Path directory)
      throws IOException {
    try (LocalServer server = new LocalServer(directory)) {
      ServerSpec plan = LocalServer.plan("{init: {shares: 5, threshold: 3}}");
      ServerFiles files = server.files;
      server.start();

      // The keys cannot be written at first; and init takes far longer than any other request may.
      Files.createDirectories(files.resolve("root-token/in-the-way"));
      BaoClient impatient = server.client("{requestTimeout: 1ms}");
      assertThatThrownBy(
              () -> server.run(() -> server.unsealer.init(impatient, plan, false, KeyState.NONE)))
          .hasMessageStartingWith("IOError");
      assertThat(keyState(server, server.unsealer)).isEqualTo(KeyState.IN_MEMORY);
      assertThat(keyState(server, new Unsealer(files))).isEqualTo(KeyState.INIT_PENDING);
      PrivateFiles.delete(files.resolve("root-token"));
      server.run(server.unsealer::storeKeys);
      assertThat(keyState(server, server.unsealer)).isEqualTo(KeyState.STORED);
      assertThat(server.requests).containsOnlyOnce("POST sys/init");

      String root = files.read("root-token");

      // An unseal was left half done, with a share that the next attempt sends again.
      server
          .user()
          .post(
              "sys/unseal",
              Map.of("key", UnsealKeys.read(server.files, ServerFiles.KEYS).keys().get(0)));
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
        assertThatThrownBy(() -> server.run(() -> new Unsealer(files).bootstrap(server.client)))
            .hasMessageStartingWith(step);
        assertThat(files.has("root-token")).as(step).isTrue();
        assertThat(server.user().as(root).get("auth/token/lookup-self").code()).isEqualTo(200);
        server.refusals.clear();
      }
      server.run(() -> new Unsealer(files).bootstrap(server.client));
      assertThat(server.user().as(root).get("auth/token/lookup-self").code()).isEqualTo(403);

      // The token was revoked, but its file not yet removed.
      files.write("root-token", root.getBytes(UTF_8));
      server.run(() -> new Unsealer(files).bootstrap(server.client));
      assertThat(files.has("root-token")).isFalse();

      // Storage that was unsealed is never given up.
      Files.delete(files.resolve(ServerFiles.KEYS));
      assertThat(
              server.holds(() -> server.unsealer.init(server.client, plan, false, KeyState.NONE)))
          .isFalse();
      assertThat(keyState(server, server.unsealer)).isEqualTo(KeyState.NONE);
    }
  }

  @Test
  void storageWhoseKeysNeverArrivedIsSetAsideAndInitialisedAgain(@TempDir Path directory)
      throws IOException {
    try (LocalServer server = new LocalServer(directory)) {
      ServerSpec plan = LocalServer.plan("{}");
      server.start();
      server.run(() -> server.unsealer.init(server.client, plan, false, KeyState.NONE));
      Files.delete(server.files.resolve(ServerFiles.KEYS));

      assertThat(
              server.holds(
                  () -> server.unsealer.init(server.client, plan, false, KeyState.INIT_PENDING)))
          .isFalse();
      assertThat(keyState(server, server.unsealer)).isEqualTo(KeyState.INIT_PENDING);
      server.kill();
      Path aside = server.run(() -> server.files.setStorageAside(Instant.ofEpochSecond(7)));
      assertThat(aside).hasFileName("data.abandoned-7").isNotEmptyDirectory();

      Files.createDirectory(server.files.resolve(ServerFiles.DATA));
      server.start();
      server.open();
      server.run(() -> server.unsealer.bootstrap(server.client));
      assertThat(server.user().tryLogin("cert", Declarations.CORE).code()).isEqualTo(200);
    }
  }

  @Test
  void aKeyFileThatIsOpenLinkedOrDamagedIsRefusedWithoutBeingQuoted(@TempDir Path directory)
      throws IOException {
    try (LocalServer server = new LocalServer(directory)) {
      byte[] sample =
          Files.readAllBytes(
              Path.of("src/test/resources/stored/v1/openbaoserver", ServerFiles.KEYS));
      Path keys = server.files.write(ServerFiles.KEYS, sample);
      assertThat(UnsealKeys.read(server.files, ServerFiles.KEYS).keys()).hasSize(1);

      Files.setPosixFilePermissions(keys, PosixFilePermissions.fromString("rw-r-----"));
      assertThatThrownBy(() -> UnsealKeys.read(server.files, ServerFiles.KEYS))
          .hasMessageContaining("mode 0600");

      Files.delete(keys);
      Files.createSymbolicLink(keys, server.files.write("elsewhere", sample));
      assertThatThrownBy(() -> UnsealKeys.read(server.files, ServerFiles.KEYS))
          .hasMessageContaining("regular file");

      server.files.write(ServerFiles.KEYS, "{\"keys_base64\": [share]}".getBytes(UTF_8));
      assertThatThrownBy(() -> UnsealKeys.read(server.files, ServerFiles.KEYS))
          .hasMessage("KeysMissing: unseal-keys.json is not valid JSON");
    }
  }

  private static KeyState keyState(LocalServer server, Unsealer unsealer) {
    return server.run(unsealer::keyState);
  }
}
