package bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Notes how each target fared, for the table that {@code bench/run} prints last. */
final class Targets {
  private static final Path ROWS = Path.of("target/targets.md");

  private Targets() {}

  static void atLeast(String work, double target, Samples result) {
    note(work, "at least", target, result, result.median() >= target);
  }

  static void atMost(String work, double target, Samples result) {
    note(work, "at most", target, result, result.median() <= target);
  }

  private static void note(String work, String bound, double target, Samples result, boolean met) {
    String verdict = met ? "met" : "**missed**";
    String row =
        "| %s | %s %s | %s | %s |%n"
            .formatted(
                work,
                bound,
                Report.number(target),
                result,
                result.isEmpty() ? "not measured" : verdict);
    System.out.print("Target " + row);
    try {
      Files.writeString(ROWS, row, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
