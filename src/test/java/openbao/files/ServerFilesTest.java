package openbao.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Vertx;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import util.Json;

class ServerFilesTest {
  private static final Path SAMPLE = Path.of("src/test/resources/stored/v1/openbaoserver");
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

  private final Vertx vertx = Vertx.vertx();
  private ServerFiles files;

  @BeforeEach
  void open(@TempDir Path directory) throws IOException {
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
    Journal journal = reopen().journal();
    assertThat(journal.occupant().signsForGuests()).isTrue();
    assertThat(journal.holders()).containsKey("guest-build-7-fd6a2ea342981c02");

    files.update(empty -> journal).await().indefinitely();

    assertThat(Json.MAPPER.readTree(files.read("state.json")))
        .isEqualTo(Json.MAPPER.readTree(SAMPLE.resolve("state.json")));
  }

  @Test
  void anEmptyJournalReadsBack() throws IOException {
    files.update(journal -> journal.withChild("uid")).await().indefinitely();

    assertThat(reopen().journal()).isEqualTo(files.journal());
  }

  @Test
  void aLaterFormatIsRefused() throws IOException {
    files.write("state.json", "{\"version\": 2}".getBytes(UTF_8));
    assertThatThrownBy(this::reopen)
        .hasMessageStartingWith("IOError: state.json is not of version 1");
  }

  @Test
  void storageThatWasFoundEmptyIsNotStartedOnAgain() throws IOException {
    copy(ServerFiles.KEYS);
    files.write("data/vault.db", new byte[0]);
    files.checkStorage();

    files.markStorageEmpty().await().indefinitely();

    assertThatThrownBy(files::checkStorage).hasMessageStartingWith("StorageMissing");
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

  private ServerFiles reopen() throws IOException {
    return new ServerFiles(files.directory(), vertx.createSharedWorkerExecutor("files"));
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
