package openbao.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import support.Logs;
import tools.jackson.databind.JsonNode;
import util.Json;
import util.PrivateFiles;

/** Homes of the first release, with its sample journal in them. */
class ServerHomesTest {
  private static final String CLUSTER = "2x4f9k1m7q3z8b5c";
  private static final String UID = "11111111-2222-3333-4444-555555555555";
  private static final String LATER = "99999999-2222-3333-4444-555555555555";
  private static final String SERVER = "c1eebe51-948b-4c96-96e4-d22fb17eb95c";
  private static final Instant UNSEALED = Instant.parse("2027-01-02T10:37:27Z");

  private final Vertx vertx = Vertx.vertx();
  private final ServerHomes homes;
  private final Path root;

  ServerHomesTest(@TempDir Path state) {
    homes = new ServerHomes(state, vertx.createSharedWorkerExecutor("files"));
    root = state.resolve("openbaoservers");
  }

  @AfterEach
  void close() {
    vertx.close().await();
  }

  @ParameterizedTest
  @CsvSource({"true,1", "false,0", "false,-1"})
  void aLiveServerOrALateUnsealCarriesAHomeOverOnce(boolean live, int boundAfter)
      throws IOException {
    store(CLUSTER);

    assertThat(homeOf(UID, CLUSTER, live, boundAfter)).isEqualTo(CLUSTER);
    assertThat(homeOf(UID, CLUSTER, false, 1)).isEqualTo(CLUSTER);
    assertThat(homeOf(LATER, CLUSTER, live, boundAfter)).isEqualTo(LATER);
    assertThat(homes.occupied().await().indefinitely())
        .extracting(ServerFiles::directory)
        .containsExactly(root.resolve(CLUSTER).resolve("main"));
  }

  @ParameterizedTest
  @CsvSource({"ln -s," + CLUSTER, "mkdir," + UID})
  void withoutEvidenceNothingOpensUntilTheLoggedCommandIsRun(String command, String home)
      throws Exception {
    store(CLUSTER);
    try (Logs logs = new Logs()) {
      for (int run = 0; run < 2; run++) {
        assertThatThrownBy(() -> homeOf(UID, CLUSTER, false, 1))
            .hasMessageStartingWith("OwnerUnknown");
      }
      assertThat(logs.warnings()).hasSize(1);
      Matcher advice = Pattern.compile("`(" + command + "[^`]+)`").matcher(logs.warnings().get(0));
      assertThat(advice.find()).isTrue();
      assertThat(new ProcessBuilder(advice.group(1).split(" ")).start().waitFor()).isZero();
    }

    assertThat(homeOf(UID, CLUSTER, false, 1)).isEqualTo(home);
  }

  @Test
  void aServerOfOnesOwnProvesNothingOfAnOlderOneBesideIt() throws IOException {
    store(CLUSTER);
    String older = "{\"version\": 1, \"unsealedAt\": \"2026-01-01T00:00:00Z\"}";
    PrivateFiles.write(root.resolve(CLUSTER).resolve("older/state.json"), older.getBytes(UTF_8));

    assertThatThrownBy(() -> homeOf(UID, CLUSTER, true, -1)).hasMessageStartingWith("OwnerUnknown");
  }

  @Test
  void aClusterThatIsNamedLikeAnothersUidOpensNothing() throws IOException {
    store(UID);

    assertThat(homeOf(LATER, UID, true, -1)).isEqualTo(LATER);
    assertThat(root.resolve(LATER)).doesNotExist();
  }

  /** A restored snapshot has the key of the directory that it was taken of, which may be kept. */
  @ParameterizedTest
  @CsvSource({UID + "," + LATER, LATER + "," + UID})
  void aKeyOpensTheCopyThatWasLastInUse(String stale, String current) throws IOException {
    for (String home : List.of(stale, current)) {
      Instant unsealed = UNSEALED.plusSeconds(home.equals(current) ? 1 : 0);
      ServerFiles files = homes.open(home, "main").await().indefinitely();
      files.store(new ServerRecord("key", "", "root:acme", Release.UNKNOWN, "", "", true, null));
      files
          .update(journal -> journal.withUnseal(new Journal.LastUnseal("", unsealed.toString())))
          .await()
          .indefinitely();
    }

    assertThat(homes.provenBy("root:acme", "main", "key").await().indefinitely())
        .map(ServerFiles::home)
        .contains(current);
  }

  private String homeOf(String incarnation, String cluster, boolean live, int boundAfter) {
    Optional<Instant> bound = Optional.of(UNSEALED.plusSeconds(boundAfter));
    return homes
        .homeOf(incarnation, new ServerHomes.Evidence(cluster, live ? SERVER : "another", bound))
        .await()
        .indefinitely();
  }

  private void store(String home) throws IOException {
    JsonNode journal =
        Json.MAPPER.readTree(Path.of("src/test/resources/stored/v1/openbaoserver/state.json"));
    journal.withObject("/claim").put("home", home).put("workspace", home);
    PrivateFiles.write(root.resolve(home).resolve("main/state.json"), Json.bytes(journal));
  }
}
