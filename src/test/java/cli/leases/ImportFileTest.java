package cli.leases;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files as people save them, and cells as spreadsheets read them. */
class ImportFileTest {
  private static final String CLEAN =
      "workspace,name,value,purpose\nroot:acme,web,10.100.7.0/24,café\nroot:acme,,20001,\n";

  @TempDir Path folder;

  private ImportFile read(byte[] bytes) throws IOException {
    return ImportFile.read(Files.write(folder.resolve("f"), bytes));
  }

  private List<String> rows(String text, Charset charset) throws IOException {
    return read(text.getBytes(charset)).rows().stream()
        .map(
            row ->
                String.join(
                    "|",
                    row.workspace(),
                    row.name(),
                    row.value(),
                    row.cluster(),
                    row.purpose(),
                    row.fault()))
        .toList();
  }

  static Stream<String> saved() {
    return Stream.of(
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(',', ';'),
        "Our networks, 2030\n\n" + CLEAN.replace(',', '\t') + "\t\t\n# the end",
        CLEAN
            .replace(",", " ,\u00a0")
            .replace("workspace", "Workspace")
            .replace("root:acme", "Root:Acme"),
        CLEAN.replace("20001", "20001.00").replace("web", "\"=\"\"web\"\"\""),
        CLEAN.replaceAll("(?m)^(?=.)", ",").replace("\n", ",,\n"));
  }

  @ParameterizedTest
  @MethodSource("saved")
  void everyWayOfSavingGivesTheSameRows(String text) throws IOException {
    List<String> expected = List.of("root:acme|web|10.100.7.0/24||café|", "root:acme||20001|||");
    assertThat(rows(text, UTF_8)).isEqualTo(expected);
    assertThat(rows(text.replace("\ufeff", ""), StandardCharsets.UTF_16)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                                 | no row is a heading
          workspace,value                    | the nearest lacks name
          workspace,name,value,Value         | two columns are headed value
          workspace,name,value\\na,caf\u00e9,1 | save it as CSV UTF-8
          workspace,name,value\\na,"b,1      | line 2: Missing closing quote
          {"version": 2, "ports": []}        | version 2
          {"pool": "10.0.0.0/8"}             | no list of leases
          """)
  void aFileThatCannotBeReadSaysWhy(String text, String why) {
    assertThatThrownBy(() -> read(text.replace("\\n", "\n").getBytes(StandardCharsets.ISO_8859_1)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(why);
  }

  @Test
  void theReferencesKeysBecomeHostSideKeys() throws IOException {
    assertThat(
            rows(
                """
                {"version": 1, "pool": "10.100.0.0/16", "leases": [
                  {"cluster": "root:acme/web/nodes", "block": "10.100.0.0/24", "allocatedAt": "0001-01-01T00:00:00Z"},
                  {"cluster": "web/pods", "block": "10.100.1.0/24"}]}""",
                UTF_8))
        .containsExactly("root:acme||10.100.0.0/24|web|nodes|", "root||10.100.1.0/24|web|pods|");
    assertThat(
            rows(
                "{\"ports\": [{\"name\": \"gateway\", \"host\": \"127.0.0.1\", \"port\": 20000}]}",
                UTF_8))
        .containsExactly("root||20000|gateway||");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "=1+1",
        "+1",
        "-1",
        "@a",
        "007",
        "1e5",
        "mar-1",
        "TRUE",
        "'a",
        "a;=1",
        "a\u001b[2J\n",
        "a\\u0041"
      })
  void aCellThatWouldNotStayTextIsMarkedAndReadBack(String text) {
    assertThat(LeaseCsv.asText(text)).startsWith("'").matches("[ -~]+").doesNotContain(";=");
    assertThat(LeaseCsv.textOf(LeaseCsv.asText(text))).isEqualTo(text);
  }
}
