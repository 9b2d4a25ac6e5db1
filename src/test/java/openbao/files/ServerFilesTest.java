package openbao.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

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
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import util.Json;
import util.PrivateFiles;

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
    String first = new Authority(files, NOW).client("clients/a", "a", "");

    assertThat(new Authority(files, NOW.plus(Duration.ofDays(699))).client("clients/a", "a", ""))
        .isEqualTo(first);
    X509Certificate renewed =
        parse(new Authority(files, NOW.plus(Duration.ofDays(701))).client("clients/a", "a", ""));

    renewed.verify(parse(ca).getPublicKey());
    assertThat(renewed.getNotAfter()).isEqualTo(NOW.plus(Duration.ofDays(701 + 730)));
    assertThat(renewed.getPublicKey()).isEqualTo(parse(first).getPublicKey());
    assertThat(renewed.getBasicConstraints()).isNegative();
  }

  @Test
  void aServersLeafFollowsItsAddress() throws Exception {
    Authority ca = new Authority(files, NOW);
    ca.server("tls/server", "s", List.of("127.0.0.1"));
    assertThat(
            parse(ca.server("tls/server", "s", List.of("::1", "bao.example.com")))
                .getSubjectAlternativeNames())
        .containsExactly(List.of(7, "0:0:0:0:0:0:0:1"), List.of(2, "bao.example.com"));
  }

  @Test
  void theCaOfInitialisedStorageIsNeverReplaced() throws IOException {
    String ca = new Authority(files, NOW).pem();
    copy(ServerFiles.KEYS);
    Files.delete(files.resolve("tls/ca/key.pem"));

    assertThatThrownBy(() -> new Authority(files, NOW)).hasMessageStartingWith("KeysMissing");
    assertThat(files.read("tls/ca/cert.pem")).isEqualTo(ca);
  }

  @ParameterizedTest
  @CsvSource({
    "OpenBao v2.6.2, OpenBao v2.6.2, , true",
    "OpenBao v2.10.0 (abc), OpenBao v2.9.9, , true",
    "OpenBao v2.6.1, OpenBao v2.6.2, , false",
    "OpenBao v2.6.2, Vault v2.0.1, , false",
    "OpenBao v2.6.2, Vault v2.0.1, openbao 2.6.2, true",
    "OpenBao v2.6.1, OpenBao v2.6.2, OpenBao 2.6.0, false",
    "false (GNU coreutils) 9.1, Vault v2.0.1, , false"
  })
  void dataGoesOnlyToTheSameProductAndNoOlderVersion(
      String binary, String writer, String forced, boolean opens) {
    Release release = Release.in(binary).orElse(Release.UNKNOWN);
    assertThat(
            catchThrowable(() -> release.checkOpens(Release.in(writer).orElseThrow(), forced))
                == null)
        .isEqualTo(opens);
  }

  @Test
  void theLastErrorOfALogIsOneLineWithoutAnythingOpaque() throws IOException {
    String log =
        """
        2030-01-01T00:00:00.000Z [ERROR] core: an earlier one
        2030-01-01T00:00:01.000Z [INFO]  core: sealed
        Error parsing Seal configuration: token hvs.CAESIJ4kQ9abcdefghijklmnopqrstuvw

        * permission denied
        2030-01-01T00:00:02.000Z [INFO]  proxy environment
        """;
    ServerLog file = new ServerLog(files.write("server.log", log.getBytes(UTF_8)));
    assertThat(file.lastError(0))
        .isEqualTo("Error parsing Seal configuration: token … * permission denied");
    assertThat(file.lastError(file.size())).isEmpty();
  }

  @Test
  void theAuditLogStaysWithinItsBudgetAndLosesOnlyItsOldestFiles() throws IOException {
    AuditLog log = new AuditLog(files, 80_000);
    byte[] noise = new byte[10_000];
    for (int n = 0; n < 20; n++) {
      new Random(n).nextBytes(noise);
      files.write(AuditLog.FILE, noise);
      assertThat(log.rotate(NOW.plusSeconds(n))).isTrue();
      assertThat(log.rotate(NOW)).as("asks again until the server has a new file").isTrue();
      assertThat(DirectoryState.of(files, Long.MAX_VALUE).bytes()).isLessThan(80_000);
    }
    assertThat(
            PrivateFiles.list(files.resolve("audit")).stream()
                .map(file -> file.getFileName().toString())
                .sorted())
        .hasSize(6)
        .startsWith("20300101T000014.000Z.log.gz")
        .endsWith("20300101T000019.000Z.log");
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
