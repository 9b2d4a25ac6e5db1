package bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a benchmark's options, and prints its results as Markdown tables. */
final class Report {
  private Report() {}

  /** A number given to {@code bench/run} as {@code name=value}. */
  static int option(String name, int usual) {
    return Integer.getInteger("bench." + name, usual);
  }

  /** How often each figure is measured. */
  static int runs() {
    return option("runs", 3);
  }

  static void table(String title, String... columns) {
    System.out.println("\n### " + title + "\n");
    row((Object[]) columns);
    System.out.println("|---".repeat(columns.length) + "|");
  }

  static void row(Object... cells) {
    System.out.println(
        Stream.of(cells)
            .map(cell -> cell instanceof Double value ? number(value) : String.valueOf(cell))
            .collect(Collectors.joining(" | ", "| ", " |")));
  }

  /** Three significant digits. */
  static String number(double value) {
    return Double.isFinite(value)
        ? BigDecimal.valueOf(value).round(new MathContext(3)).toPlainString()
        : "n/a";
  }

  static double secondsSince(long nanoTime) {
    return (System.nanoTime() - nanoTime) / 1e9;
  }

  static double cpuSeconds(ProcessHandle process) {
    return process.info().totalCpuDuration().orElseThrow().toMillis() / 1e3;
  }
}
