package cli;

import java.io.PrintWriter;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.ObjectWriter;
import util.Json;

/** Writes text that may be a tenant's so that a terminal shows it and does not obey it. */
final class Terminal {
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  private Terminal() {}

  /** Spells out control characters, line breaks and changes of writing direction. */
  static String plain(String text) {
    return UNPRINTABLE
        .matcher(text)
        .replaceAll(found -> "\\\\u%04x".formatted(found.group().codePointAt(0)));
  }

  /** Writes JSON in ASCII, which has the same effect. */
  static ObjectWriter json() {
    return Json.MAPPER.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII);
  }

  static void printJson(PrintWriter out, Object value) {
    out.println(json().withDefaultPrettyPrinter().writeValueAsString(value));
  }

  /** Prints rows in aligned columns; an empty cell shows as a dash. */
  static void table(PrintWriter out, List<String> heading, Stream<List<String>> body) {
    List<List<String>> rows =
        Stream.concat(Stream.of(heading), body)
            .map(row -> row.stream().map(cell -> cell.isEmpty() ? "-" : plain(cell)).toList())
            .toList();
    int[] widths = new int[heading.size()];
    Arrays.setAll(widths, i -> rows.stream().mapToInt(row -> row.get(i).length()).max().orElse(0));
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        line.append(row.get(i)).append(" ".repeat(widths[i] + 2 - row.get(i).length()));
      }
      out.println(line.toString().stripTrailing());
    }
  }
}
