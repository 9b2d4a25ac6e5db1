package settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChildApplicationSettingsTest {
  @Test
  void aCoreRootAppliesToExactlyItsWorkspaceAndSurvivesPrinting() {
    Settings settings = Settings.parse("childApplication: {coreRoots: {root:acme: root:dev}}");

    assertThat(settings.childApplication().coreRootOf("root:acme")).isEqualTo("root:dev");
    assertThat(settings.childApplication().coreRootOf("root:acme:shop"))
        .isEqualTo("root:acme:shop:dev");
    assertThat(Settings.parse(settings.toYaml())).isEqualTo(settings);
  }

  @ParameterizedTest
  @ValueSource(strings = {"'root:acme:*': root:dev", "root:acme: 'root:dev:*'"})
  void aPatternIsRefused(String entry) {
    assertThatThrownBy(() -> Settings.parse("childApplication: {coreRoots: {" + entry + "}}"))
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll("childApplication.coreRoots.root:acme", "takes exact paths");
  }
}
