package util;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VersionedJsonTest {
  private record Inner(String name) {}

  private record Stored(Inner inner, long count, @Nullable String note) {}

  private static final VersionedJson<Stored> FORMAT = new VersionedJson<>(Stored.class, 2);

  @Test
  void aRecordIsWrittenWithItsVersionAndReadBack(@TempDir Path directory) throws IOException {
    Path file = directory.resolve("new/stored.json");
    Stored stored = new Stored(new Inner("a"), 3, null);
    assertThat(FORMAT.read(file)).isEmpty();

    FORMAT.write(file, stored);

    assertThat(file).hasContent("{\"version\":2,\"inner\":{\"name\":\"a\"},\"count\":3}");
    assertThat(FORMAT.read(file)).contains(stored);
    assertThatThrownBy(() -> FORMAT.read(file.resolve("below"))).isInstanceOf(IOException.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"version": 2, secret                   | is not valid JSON
          ["secret"]                              | is not of version 2, which this Tenure reads
          {"inner": {"name": "secret"}}           | is not of version 2, which this Tenure reads
          {"version": 3, "note": "secret"}        | is not of version 2, which this Tenure reads
          {"version": 2, "count": "secret"}       | has a field of the wrong form
          {"version": 2, "inner": {"name": null}} | lacks the field name
          """)
  void aBadDocumentIsRefusedWithoutBeingQuoted(String document, String problem) {
    assertThatThrownBy(() -> FORMAT.parse(document.getBytes(UTF_8)))
        .hasMessage(problem)
        .hasNoCause();
  }
}
