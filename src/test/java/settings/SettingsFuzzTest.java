package settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import support.Mutations;

class SettingsFuzzTest {
  private static final List<String> SAMPLES =
      List.of(
          "provider: kcp\nhomeNamespace: a\nstateDir: /a\nworkspaces: [root]\ncontrollers: [cluster]",
          "http: {listen: '127.0.0.1:80'}\nfront: {socket: /s, workspaces: ['root:*'], poll: 1s}",
          "timeouts: {call: 1s, watch: 1m}\nreplicas: {leaseDuration: 9s, renewInterval: 1s}",
          "kcp:\n  providerWorkspace: root\n  recheck: 1s\n  retiredShards:\n    - https://a:1\n",
          "subnets:\n  pools:\n    - name: a\n      cidr: 10.0.0.0/8\n      prefixLength: 24\n"
              + "      exclude: [10.1.0.0/16]\n      quotas: {root: 1}\n      workspaces: [root]\n",
          "ports: {pools: [{first: 1, last: 9, host: 127.0.0.1, exclude: [2-3], coolDown: 1s}]}",
          "childApplication: {coreRoots: {root: root}}",
          "hostProcess: {allow: [{workspaces: root, exec: /x, argv: [a], env: [A], workDirs: [/w]}]}",
          "openbao: {executable: /x, hostPaths: [/p], discoveryURLs: ['http://a'], maxServers: 1}");

  private static final List<String> WORDS =
      List.of(
          ("~|null|'null'|''|' '|true|0|-1|0x1f|1e3|2147483648|-2147483648|999999999999999999999|1.5|0s"
                  + "|1ns|106751d|999999999999d|::/0|0.0.0.0/0|10.0.0.0/33|::ffff:1.2.3.4/120|[|]|{|}|[]"
                  + "|{}|[[a]]|[~]|{a: ~}|&a |*a|&a [*a]|&a {b: *a}|<<: |? |- |: |,|\n|\r\n|\t|#|---\n|'|\""
                  + "|\"\\0\"|\"\\ud800\"|\"\\U99999999\"|\"\\x\"|\"a\\nb\"|!!binary |!!int |!!set |!x |!<%>"
                  + "|%YAML 9.9\n---\n|>9\n|${A}|~/|..|(|\\|\"[::1]:1\"|\"[:1\"|\"a:99999\"|'%zz:1'|root:*|\ufeff|😀")
              .split("\\|"));

  @Test
  void anyTextIsRefusedInOneLineOrReadsBackFromItsPrint() {
    long read = Mutations.seeds(4000).filter(SettingsFuzzTest::isRead).count();

    assertThat(read).isGreaterThan(100);
  }

  private static boolean isRead(int seed) {
    String text = Mutations.of(new Random(seed), SAMPLES, WORDS);
    String about = "seed " + seed + ": " + text;
    Settings settings;
    try {
      settings = Settings.parse(text);
    } catch (SettingsException refused) {
      assertThat(refused.getMessage()).as(about).hasLineCount(1);
      return false;
    } catch (RuntimeException | StackOverflowError e) {
      throw new AssertionError(about, e);
    }
    assertThatCode(() -> assertThat(Settings.parse(settings.toYaml())).isEqualTo(settings))
        .as(about)
        .doesNotThrowAnyException();
    return true;
  }
}
