package ledger;

import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.mutiny.infrastructure.Infrastructure;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The promises, over seeded histories of the real allocator, page store and sweeper on a simulated
 * server. {@code -Dstorms=20000} runs more, and {@code -Dseed=N} starts at that one. A failing
 * history is written to {@code target/storm-<seed>.log}.
 */
class PromisesPropertyTest {
  @Test
  @Timeout(value = 12, unit = TimeUnit.HOURS)
  void noHistoryChangesDuplicatesOrLeaksAValue() throws IOException {
    long first = Long.getLong("seed", 0);
    List<String> failures = new ArrayList<>();
    for (long seed = first;
        seed < first + Integer.getInteger("storms", 300) && failures.size() < 10;
        seed++) {
      Storm storm = new Storm(seed);
      // What a callback throws would otherwise only be logged.
      List<Throwable> dropped = new ArrayList<>();
      Infrastructure.setDroppedExceptionHandler(dropped::add);
      try {
        storm.run();
      } catch (AssertionError | RuntimeException failure) {
        dropped.add(failure);
      } finally {
        Infrastructure.resetDroppedExceptionHandler();
      }
      if (!dropped.isEmpty()) {
        StringWriter stack = new StringWriter();
        dropped.get(0).printStackTrace(new PrintWriter(stack));
        Files.writeString(
            Path.of("target", "storm-" + seed + ".log"),
            String.join("\n", storm.trace()) + "\n" + stack);
        failures.add("seed " + seed + ": " + dropped.get(0).toString().replaceAll("\\s+", " "));
      }
    }
    assertThat(failures).isEmpty();
  }
}
