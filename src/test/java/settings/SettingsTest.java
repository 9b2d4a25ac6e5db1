package settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.annotation.JsonSerialize;

class SettingsTest {
  @Test
  void aNamespaceSelectorIsCheckedAndABlankOneIsNone() {
    assertThat(Settings.parse("namespaceSelector: ' team == a '").namespaceSelector())
        .isEqualTo("team=a");
    assertThat(Settings.parse("namespaceSelector: ' '")).isEqualTo(Settings.defaults());
    assertThatThrownBy(() -> Settings.parse("\nnamespaceSelector: team a"))
        .hasMessageContainingAll("line 2", "is no label selector");
    assertThatThrownBy(() -> Settings.parse("provider: kcp\nnamespaceSelector: a"))
        .hasMessageContaining("is for Kubernetes");
  }

  private static final String CLEAN =
      """
      provider: kcp
      workspaces: ["root:acme:*"]
      subnets:
        pools:
          - name: small
            cidr: 10.9.0.0/16
            quota: 4
            coolDown: 5m
      """;

  static Stream<String> asPeopleSaveIt() {
    return Stream.of(
        CLEAN.replace("\n", "\r\n"),
        "\uFEFF" + CLEAN,
        "---\n" + CLEAN + "---\n",
        CLEAN.replace("\n", "  \n"),
        CLEAN
            .replace("kcp", "KCP")
            .replace("coolDown", "CoolDown")
            .replace("root:acme", "Root:Acme"),
        CLEAN.replace("coolDown", "cool_down"),
        CLEAN.replace("4", "\"4\"").replace("small", "' small '"),
        CLEAN.replace("5m", "300s"),
        CLEAN.replace("10.9.0.0", "10.9.3.4"),
        CLEAN.replace("[\"root:acme:*\"]", "root:acme:*"),
        CLEAN + "ports:\nhttp: {}\nfront:\n  socket:\ncontrollers:\n");
  }

  @ParameterizedTest
  @MethodSource("asPeopleSaveIt")
  void aFileAsPeopleSaveItMeansTheSame(String text, @TempDir Path folder) throws IOException {
    assertThat(Settings.load(Files.writeString(folder.resolve("tenure.yaml"), text)))
        .isEqualTo(Settings.parse(CLEAN));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          \\n\\nprovder: kcp                               | line 3: provder: unknown key; the nearest valid one is provider
          subnets:\\n  pools:\\n  - name: a\\n    qouta: 1 | line 4: subnets.pools[0].qouta: unknown key; the nearest valid one is quota
          provider: kubernets                              | line 1: provider: "kubernets" is not one of [kubernetes, kcp]; the nearest is kubernetes
          controllers: [subnetleases]                      | the nearest is subnetlease
          provider: kcp\\nProvider: kcp                    | line 2: provider: is set twice
          subnets: {pools: [{cidr: aa-bb-cc-dd-ee-ff/24}]} | cidr: "aa-bb-cc-dd-ee-ff/24" is not an IPv4 or IPv6 CIDR block
          subnets: {pools: [{cidr: 10.0.0.0/25}]}          | prefixLength: is 24 but must be 25 to 32
          subnets: {pools: [{minPrefixLength: 8}]}         | minPrefixLength: must be 16 to 24
          subnets: {pools: [{exclude: [10.1.0.0/24]}]}     | exclude: 10.1.0.0/24 is outside 10.100.0.0/16
          subnets: {pools: [{coolDown: 300}]}              | coolDown: "300" is not a duration with a unit
          subnets: {pools: [{quota: many}]}                | quota: "many" is not a whole number
          subnets: {pools: [{}, {cidr: 10.0.0.0/24}]}      | subnets.pools[1].name: default is used twice
          ports:\\n  pools:\\n  - {}\\n  - {name: b}       | line 4: ports.pools[1]: overlaps pool default
          ports: {pools: [{first: 30000}]}                 | last: is 29999 but must be 30000 to 65535
          workspaces: [acme]                               | workspaces[0]: "acme" is not a workspace path
          http: 8080                                       | http: expected keys with values
          http: {listen: 8080}                             | http.listen: "8080" is not an address
          provider: kcp\\n---\\nprovider: kcp              | line 3: a second document
          subnets:\\n\\tpools: []                          | line 2: not valid YAML
          """)
  void aWrongSettingIsNamedWithItsLine(String text, String message) {
    assertThatThrownBy(() -> Settings.parse(text.replace("\\n", "\n").replace("\\t", "\t")))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"provider:\u00a0kcp\nhttp: {}", "\u00a0\u00a0pools: []"})
  void aNoBreakSpaceIsPointedOut(String line) {
    assertThatThrownBy(() -> Settings.parse("subnets:\n" + line))
        .hasMessageContaining("line 2 has a no-break space");
  }

  @Test
  void aConfigPastTheLimitsIsRefused() {
    assertThatThrownBy(() -> Settings.parse("a: " + "[".repeat(100_000)))
        .hasMessageContaining("32 levels");
    assertThatThrownBy(() -> Settings.parse("#".repeat(2 << 20))).hasMessageContaining("1 MiB");
  }

  @Test
  void theEffectiveConfigReadsBackTheSame() {
    Settings settings =
        Settings.parse(
            CLEAN + "ports: {pools: [{exclude: [20000, 20005-20010], quotas: {'root:a': 1}}]}");
    assertThat(Settings.parse(settings.toYaml())).isEqualTo(settings);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          homeNamespace                        | other     | homeNamespace: other
          stateDir                             | /a b: #c  | stateDir: "/a b: #c"
          HTTP.listen                          | :9        | http: {listen: ":9"}
          Timeouts.run                         | 9s        | timeouts: {call: 7s, run: 9s}
          childApplication.coreRoots.root:acme | root:dev  | childApplication: {coreRoots: {"root:acme": "root:dev"}}
          """)
  void withChangesOneKeyAsTheFileWouldAndKeepsTheRest(String key, String value, String line) {
    String timeouts = "timeouts: {call: 7s}\n";
    assertThat(Settings.parse(CLEAN + timeouts).with(key, value))
        .isEqualTo(Settings.parse(CLEAN + (line.startsWith("timeouts") ? "" : timeouts) + line));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          htp.listen    | :9    | htp: unknown key; the nearest valid one is http
          http.lisen    | :9    | http.lisen: unknown key; the nearest valid one is listen
          timeouts.call | 0s    | timeouts.call: must be at least 1ms
          homeNamespace | Upper | homeNamespace: must be a lower-case DNS label
          """)
  void withRefusesWhatTheFileWould(String key, String value, String message) {
    assertThatThrownBy(() -> Settings.defaults().with(key, value)).hasMessage(message);
  }

  @Test
  void theShippedConfigHasEveryKeyAtItsDefault() throws IOException {
    Path file = Path.of("config/tenure.yaml");
    assertThat(Settings.load(file))
        .isEqualTo(Settings.defaults().with("http.listen", HttpSettings.COMMAND_DEFAULT));
    String text = Files.readString(file);
    keysOf(Settings.class).forEach(key -> assertThat(text).containsPattern("\\b" + key + ":"));
  }

  private static Stream<String> keysOf(Type type) {
    if (type instanceof ParameterizedType generic) {
      return Stream.of(generic.getActualTypeArguments()).flatMap(SettingsTest::keysOf);
    }
    Class<?> plain = (Class<?>) type;
    return !plain.isRecord() || plain.isAnnotationPresent(JsonSerialize.class)
        ? Stream.of()
        : Stream.of(plain.getRecordComponents())
            .flatMap(key -> Stream.concat(Stream.of(key.getName()), keysOf(key.getGenericType())));
  }
}
