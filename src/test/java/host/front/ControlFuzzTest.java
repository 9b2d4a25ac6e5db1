package host.front;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import support.Logs;
import support.Mutations;
import tools.jackson.databind.JsonNode;
import util.Json;

class ControlFuzzTest {
  /** No client connects to this front, so it dials none of the backends that it is given. */
  private static final List<String> SAMPLES =
      List.of(
          "{\"op\":\"status\"}",
          "{\"op\":\"set\",\"backend\":\"127.0.0.1:1\"}",
          "{\"op\":\"set\",\"backend\":\"[::1]:2\"}",
          "{\"op\":\"drain\",\"backend\":\"localhost:3\"}",
          "{\"op\":\"hold\",\"name\":\"a\"}",
          "{\"op\":\"release\",\"name\":\"a\"}");

  private static final List<String> WORDS =
      List.of(
          ("null|true|0|-1|1e999|99999999999|65536|[|]|{|}|\"|,|:|\\|\\u0000|\\ud800|\\n|%|%zz|%41|@|.| |\t|\r"
                  + "|\0|\0\0\0|\ufeff|😀|op|name|backend|set|hold|drain|release|\",\"op\":\"|\":[],\"")
              .split("\\|"));

  @Test
  void anyLineGetsOneAnswerAndLeavesAStateFileThatMatchesIt(@TempDir Path directory)
      throws Exception {
    try (Rig rig = new Rig(directory);
        Logs logs = new Logs()) {
      rig.start();
      FrontState before = FrontState.read(rig.stateFile);
      for (int seed : Mutations.seeds(1000).toArray()) {
        String line = Mutations.of(new Random(seed), SAMPLES, WORDS).replace("\n", "");
        String about = "seed " + seed + ": " + line;
        String answer = rig.raw(line + "\n", true);
        if (line.getBytes(UTF_8).length > Protocol.MAX_REQUEST_BYTES) {
          continue;
        }
        assertThat(answer).as(about).endsWith("}\n").containsOnlyOnce("\n");

        JsonNode json = Json.MAPPER.readTree(answer.getBytes(UTF_8));
        FrontState after = FrontState.read(rig.stateFile);
        if (json.has("err")) {
          assertThat(after).as(about).isEqualTo(before);
        } else {
          assertThat(json.at("/status/backend").asString()).as(about).isEqualTo(after.backend());
          assertThat(json.at("/status/holds").size()).as(about).isEqualTo(after.holds().size());
        }
        before = after;
      }
      assertThat(before.generation()).isPositive();
      assertThat(logs.warnings()).isEmpty();
    }
  }
}
