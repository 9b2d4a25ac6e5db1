package host.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import kube.Workspace;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import settings.Settings;

class RulesTest {
  private static final Settings SETTINGS =
      Settings.parse(
          """
          workspaces: ["root:acme", "root:acme:*"]
          hostProcess:
            allow:
              - {workspaces: ["root:acme:*"], exec: /bin/x, argv: ["a|b"], env: [A], workDirs: [/srv]}
              - {workspaces: ["root:acme:big"], exec: /bin/x, argv: [a], maxProcesses: 9}
              - {workspaces: ["root:*"], exec: /bin/y, maxMemory: 1000}
          """);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      root:acme:shop | argv: [a]                                      | 4
      root:acme:shop | argv: [b], env: [{name: A}], workDir: /srv     | 4
      root:acme:big  | argv: [a]                                      | 9
      root:acme:big  | argv: [b]                                      | 4
      root:acme      | argv: [a]                                      | 0
      root:acme:shop | argv: []                                       | 0
      root:acme:shop | argv: [a, a]                                   | 0
      root:acme:shop | argv: [ab]                                     | 0
      root:acme:shop | argv: ["a\\n"]                                 | 0
      root:acme:shop | argv: [a], exec: /bin/../bin/x                 | 0
      root:acme:shop | argv: [a], env: [{name: PATH}]                 | 0
      root:acme:shop | argv: [a], workDir: /srv/..                    | 0
      root:acme:shop | argv: [a], limits: {memoryMax: "2147483649"}   | 0
      root:acme      | exec: /bin/y, limits: {memoryMax: "1000"}      | 4
      root:acme      | exec: /bin/y                                   | 0
      root:unserved  | exec: /bin/y, limits: {memoryMax: "1000"}      | 0
      """)
  void oneRuleMustMatchInFull(String path, String fields, int limit) {
    Rules rules = new Rules(SETTINGS);

    assertThat(rules.limit(new Workspace("id", path, true), SpecsTest.spec(fields)))
        .isEqualTo(limit);
    assertThat(rules.limit(new Workspace("id", path, false), SpecsTest.spec(fields))).isZero();
  }

  @Test
  void rulesSurviveBeingPrinted() {
    assertThat(Settings.parse(SETTINGS.toYaml())).isEqualTo(SETTINGS);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      exec: /x                                    | workspaces
      workspaces: root, exec: x                   | exec
      workspaces: root, exec: /x, argv: [a, "("]  | argv[1]
      workspaces: root, exec: /x, env: [A-B]      | env
      workspaces: root, exec: /x, workDirs: [a]   | workDirs
      workspaces: root, exec: /x, maxMemory: 0    | maxMemory
      workspaces: root, exec: /x, maxProcesses: 0 | maxProcesses
      """)
  void aBadRuleNamesItsKey(String rule, String key) {
    assertThatThrownBy(() -> Settings.parse("hostProcess: {allow: [{" + rule + "}]}"))
        .hasMessageContaining("hostProcess.allow[0]." + key);
  }
}
