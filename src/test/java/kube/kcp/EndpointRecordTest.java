package kube.kcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import plane.Admin;
import tools.jackson.databind.node.ObjectNode;

class EndpointRecordTest {
  private final ObjectNode sample =
      Admin.manifests(Path.of("src/test/resources/stored/v1/endpoints.yaml")).get(0);

  @Test
  void theFirstFormatIsReadAndWritten() {
    Map<String, Set<String>> urls = EndpointRecord.read(sample);

    assertThat(urls.get("applications")).hasSize(2).allMatch(url -> url.endsWith("/applications"));
    assertThat(EndpointRecord.write(urls).path("data")).isEqualTo(sample.path("data"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "{",
        "{\"version\":2,\"exports\":{}}",
        "{\"version\":1}",
        "{\"version\":1,\"exports\":{\"a\":[\"http://plain/x\"]}}"
      })
  void aRecordThatCannotBeReadIsNotTakenForAnEmptyOne(String text) {
    sample.withObjectProperty("data").put("endpoints.json", text);

    assertThatThrownBy(() -> EndpointRecord.read(sample)).hasMessageContaining("tenure-endpoints");
  }
}
