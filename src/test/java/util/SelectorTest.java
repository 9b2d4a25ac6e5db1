package util;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import plane.Admin;
import tools.jackson.databind.JsonNode;

class SelectorTest {
  private static final JsonNode OBJECT =
      Admin.manifests(
              "{metadata: {name: web, labels: {app: web, example.com/tier: '', n: '1'}}, spec: {paused: true}}")
          .get(0);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "app=web|true", " app == web , n != 2 |true", "app!=web|false", "other!=web|true",
            "app=Web|false",
        "app|true", "!app|false", "! other|true", "example.com/tier=|true", "other=|false",
        "app in (db, web),n notin (2,3)|true", "app in (db)|false", "other notin (a)|true",
            "'  '|true"
      })
  void labelsAreMatchedAsTheServerDoes(String selector, boolean matches) {
    assertThat(Selector.ofLabels(selector).matchesLabels(OBJECT)).isEqualTo(matches);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "metadata.name=web|true",
        "spec.paused==true,spec.node=|true",
        "metadata.name!=web|false"
      })
  void soAreFields(String selector, boolean matches) {
    assertThat(Selector.ofFields(selector).matchesFields(OBJECT)).isEqualTo(matches);
  }

  @ParameterizedTest
  @ValueSource(strings = {"a b", "a=b,", "!a=b", "a in b", "a: b", "a=b&watch=true", "=b"})
  void whatIsNoSelectorIsRefused(String text) {
    assertThatThrownBy(() -> Selector.ofLabels(text)).hasMessageContaining("is no label selector");
  }
}
