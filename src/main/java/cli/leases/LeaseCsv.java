package cli.leases;

import alloc.policy.PoolReport;
import alloc.values.Block;
import java.io.CharConversionException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.databind.MappingIterator;
import tools.jackson.databind.SequenceWriter;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvReadFeature;
import tools.jackson.dataformat.csv.CsvSchema;
import tools.jackson.dataformat.csv.CsvWriteFeature;
import web.PoolUse;

/**
 * Grants as CSV, in both directions. A cell that a spreadsheet would run or convert, or a terminal
 * would obey, is written after an apostrophe and with such characters spelled as in JSON.
 */
public final class LeaseCsv {
  private static final List<String> REQUIRED = List.of("workspace", "name", "value");
  private static final List<String> COLUMNS =
      List.of("workspace", "name", "value", "pool", "cluster", "purpose", "parent", "since");

  /** How many rows, such as a title, may stand above the heading. */
  private static final int MOST_ABOVE = 50;

  private static final Pattern NOT_TEXT =
      Pattern.compile(
          "(?i)[^a-z]|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-. ]*\\d");
  private static final Pattern UNSAFE =
      Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]|[\\p{Zs}&&[^ ]]|;(?=[ \"]*[-=+@])|\\\\(?=u)");
  private static final Pattern SPELLED = Pattern.compile("\\\\u(\\p{XDigit}{4})");
  private static final Pattern AS_FORMULA = Pattern.compile("=\"([^\"]*)\"");
  private static final Pattern INVISIBLE =
      Pattern.compile("[\\x{200B}\\x{200E}\\x{200F}\\x{2060}\\x{FEFF}]");

  private LeaseCsv() {}

  /** Writes a row for each value that is held. */
  public static void write(Writer out, List<PoolUse> pools) {
    try (SequenceWriter csv =
        CsvMapper.shared()
            .writer()
            .without(StreamWriteFeature.AUTO_CLOSE_TARGET)
            .with(CsvWriteFeature.STRICT_CHECK_FOR_QUOTING)
            .writeValues(out)) {
      csv.write(COLUMNS);
      for (PoolUse pool : pools) {
        for (PoolUse.Holder holder : pool.holders()) {
          if (holder.state() == PoolReport.State.HELD) {
            csv.write(cellsOf(pool, holder));
          }
        }
      }
    }
  }

  private static List<String> cellsOf(PoolUse pool, PoolUse.Holder holder) {
    boolean unsaid = holder.cluster().isEmpty() && holder.purpose().equals(holder.lease());
    return List.of(
        asText(holder.workspace()),
        asText(holder.lease()),
        holder.value(),
        asText(pool.name()),
        asText(holder.cluster()),
        unsaid ? "" : asText(holder.purpose()),
        asText(holder.parent()),
        String.valueOf(holder.since()));
  }

  static String asText(String cell) {
    String spelled =
        UNSAFE
            .matcher(cell)
            .replaceAll(
                found ->
                    found
                        .group()
                        .chars()
                        .mapToObj("\\\\u%04x"::formatted)
                        .collect(Collectors.joining()));
    return spelled.equals(cell) && !NOT_TEXT.matcher(cell).lookingAt() ? cell : "'" + spelled;
  }

  static String textOf(String cell) {
    String text = INVISIBLE.matcher(cell).replaceAll("").replaceAll("\\p{Zs}", " ").strip();
    Matcher formula = AS_FORMULA.matcher(text);
    if (formula.matches()) {
      return formula.group(1).strip();
    }
    return !text.startsWith("'")
        ? text
        : SPELLED
            .matcher(text.substring(1))
            .replaceAll(
                found ->
                    Matcher.quoteReplacement(
                        Character.toString(Integer.parseInt(found.group(1), 16))));
  }

  /** The separator is the one with which some row is the heading. */
  static ImportFile read(byte[] bytes) {
    List<String> missing = REQUIRED;
    JacksonException unreadable = null;
    for (char separator : ",;\t|".toCharArray()) {
      boolean headed = false;
      try (MappingIterator<String[]> rows = rowsOf(bytes, separator)) {
        for (int above = 0; above < MOST_ABOVE && rows.hasNextValue(); above++) {
          List<String> heading = Stream.of(rows.nextValue()).map(LeaseCsv::textOf).toList();
          List<String> columns = heading.stream().map(LeaseCsv::columnOf).toList();
          List<String> absent = REQUIRED.stream().filter(each -> !columns.contains(each)).toList();
          if (absent.isEmpty()) {
            headed = true;
            return read(heading, rows, above + 1);
          }
          missing = absent.size() < missing.size() ? absent : missing;
        }
      } catch (JacksonException e) {
        if (headed || e.getCause() instanceof CharConversionException) {
          throw e;
        }
        unreadable = e;
      }
    }
    throw new IllegalArgumentException(
        "no row is a heading with the columns workspace, name and value"
            + (missing.equals(REQUIRED)
                ? ""
                : "; the nearest lacks " + String.join(" and ", missing)),
        unreadable);
  }

  private static MappingIterator<String[]> rowsOf(byte[] bytes, char separator) {
    return CsvMapper.shared()
        .readerFor(String[].class)
        .withFeatures(CsvReadFeature.WRAP_AS_ARRAY, CsvReadFeature.TRIM_SPACES)
        .with(CsvSchema.emptySchema().withColumnSeparator(separator))
        .readValues(bytes);
  }

  /** Rows are numbered as a spreadsheet numbers them. */
  private static ImportFile read(List<String> heading, MappingIterator<String[]> body, int number) {
    List<String> columns = heading.stream().map(LeaseCsv::columnOf).toList();
    for (String column : COLUMNS) {
      if (Collections.frequency(columns, column) > 1) {
        throw new IllegalArgumentException("row " + number + ": two columns are headed " + column);
      }
    }
    List<Row> rows = new ArrayList<>();
    for (int row = number + 1; body.hasNextValue(); row++) {
      List<String> cells = Stream.of(body.nextValue()).map(LeaseCsv::textOf).toList();
      String first = cells.stream().filter(cell -> !cell.isEmpty()).findFirst().orElse("#");
      boolean comment =
          first.startsWith("#") && cells.stream().noneMatch(cell -> Block.parse(cell).isPresent());
      if (!comment && !cells.equals(heading)) {
        rows.add(rowOf("row " + row, columns, cells));
      }
    }
    return new ImportFile(
        rows,
        heading.stream()
            .filter(each -> !each.isEmpty() && !COLUMNS.contains(columnOf(each)))
            .toList());
  }

  private static Row rowOf(String place, List<String> columns, List<String> cells) {
    UnaryOperator<String> cell =
        column -> {
          int index = columns.indexOf(column);
          return index < 0 || index >= cells.size() ? "" : cells.get(index);
        };
    UnaryOperator<String> name = column -> cell.apply(column).toLowerCase(Locale.ROOT);
    boolean overflows = cells.stream().skip(columns.size()).anyMatch(extra -> !extra.isEmpty());
    return new Row(
        place,
        name.apply("workspace"),
        name.apply("name"),
        // A port may have been formatted as a number with decimals.
        cell.apply("value").replaceFirst("^(\\d{4,5})[.,]0+$", "$1").replaceFirst(" */ *", "/"),
        name.apply("pool"),
        cell.apply("cluster"),
        cell.apply("purpose"),
        name.apply("parent"),
        "",
        null,
        overflows
            ? "it has more cells than the heading; quote a cell that contains the separator"
            : "");
  }

  private static String columnOf(String heading) {
    return heading.toLowerCase(Locale.ROOT).replaceAll("^[#\\s]+|[:*\\s]+$", "");
  }
}
