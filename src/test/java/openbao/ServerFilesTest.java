package openbao;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Vertx;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import kube.Json;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServerFilesTest {
  private static final Path SAMPLE = Path.of("src/test/resources/stored/v1/openbaoserver");
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

  private final Vertx vertx = Vertx.vertx();
  private ServerFiles files;

  @BeforeEach
  void open(@TempDir Path directory) {
    String home = Json.MAPPER.readTree(SAMPLE.resolve("state.json")).at("/claim/home").asString();
    files =
        new ServerFiles(
            directory.resolve(home).resolve("main"), vertx.createSharedWorkerExecutor("files"));
  }

  @AfterEach
  void close() {
    vertx.close().await();
  }

  @Test
  void theFirstFormatStillOpens() throws IOException {
    copy("state.json");
    copy(ServerFiles.KEYS);

    Journal journal = files.load();

    assertThat(Json.MAPPER.readTree(Json.bytes(journal)))
        .isEqualTo(files.readJson("state.json", ""));
    assertThat(journal.claim.signsForGuests()).isTrue();
    assertThat(journal.holders).containsKey("guest-build-7-fd6a2ea342981c02");
    assertThat(new Keeper(files).readShares()).hasSize(1);
  }

  @Test
  void aLaterFormatIsRefused() throws IOException {
    files.write("state.json", "{\"version\": 2}".getBytes(UTF_8));
    assertThatThrownBy(files::load).hasMessageContaining("format that this version cannot read");
  }

  @Test
  void aKeyFileThatIsOpenLinkedOrDamagedIsRefusedWithoutBeingQuoted() throws IOException {
    Path keys = copy(ServerFiles.KEYS);
    Files.setPosixFilePermissions(keys, PosixFilePermissions.fromString("rw-r-----"));
    assertThatThrownBy(new Keeper(files)::readShares).hasMessageContaining("mode 0600");

    Files.createSymbolicLink(keys, Files.move(copy(ServerFiles.KEYS), files.resolve("elsewhere")));
    assertThatThrownBy(new Keeper(files)::readShares).hasMessageContaining("regular file");

    files.write(ServerFiles.KEYS, "{\"keys_base64\": [share]}".getBytes(UTF_8));
    assertThatThrownBy(new Keeper(files)::readShares)
        .hasMessage("KeysMissing: unseal-keys.json is not valid JSON");
  }

  @Test
  void aLeafIsRenewedThirtyDaysEarlyByTheSameCa() throws Exception {
    String ca = new Authority(files, NOW).pem();
    String first = new Authority(files, NOW).leaf("clients/a", "a");

    assertThat(new Authority(files, NOW.plus(Duration.ofDays(699))).leaf("clients/a", "a"))
        .isEqualTo(first);
    X509Certificate renewed =
        parse(new Authority(files, NOW.plus(Duration.ofDays(701))).leaf("clients/a", "a"));

    renewed.verify(parse(ca).getPublicKey());
    assertThat(renewed.getNotAfter()).isEqualTo(NOW.plus(Duration.ofDays(701 + 730)));
    assertThat(renewed.getPublicKey()).isEqualTo(parse(first).getPublicKey());
    assertThat(renewed.getBasicConstraints()).isNegative();
  }

  @Test
  void aServersLeafFollowsItsAddress() throws Exception {
    Authority ca = new Authority(files, NOW);
    ca.leaf("tls/server", "s", "127.0.0.1");
    assertThat(parse(ca.leaf("tls/server", "s", "127.0.0.1", "::1")).getSubjectAlternativeNames())
        .hasSize(2);
  }

  @Test
  void theCaOfInitialisedStorageIsNeverReplaced() throws IOException {
    String ca = new Authority(files, NOW).pem();
    copy(ServerFiles.KEYS);
    Files.delete(files.resolve("tls/ca/key.pem"));

    assertThatThrownBy(() -> new Authority(files, NOW)).hasMessageStartingWith("KeysMissing");
    assertThat(files.read("tls/ca/cert.pem")).isEqualTo(ca);
  }

  private Path copy(String name) throws IOException {
    return files.write(name, Files.readAllBytes(SAMPLE.resolve(name)));
  }

  private static X509Certificate parse(String pem) throws GeneralSecurityException {
    return (X509Certificate)
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(pem.getBytes(UTF_8)));
  }
}
