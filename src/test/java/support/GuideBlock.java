package support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import java.io.File;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The shell blocks of the guides that tests run one by one, each known by a text that only it has.
 * {@code GuideCommandsTest} fails if a block is missing here, or if no test uses one.
 */
public enum GuideBlock {
  /** No test runs this one, which pushes to a registry. {@code .ci/image} builds a tar instead. */
  IMAGE("deployment", "jib:build"),
  HELM("deployment", "helm install"),
  KUSTOMIZE("deployment", "kubectl apply -k"),
  UNINSTALL("deployment", "tenure uninstall"),
  KCP_INSTALL("kcp", "tenure run"),
  KCP_TENANT("kcp", "--tenant"),
  SNAPSHOT_KEY("openbao", "openssl req"),
  LOGIN("openbao", "bao login"),
  RESTORE("openbao-runbook", "--key snapshots.key"),
  GO_BACK("openbao-runbook", "before-upgrade.zip"),
  RECOVER("openbao-runbook", "openbao recover"),
  ERASE("openbao-runbook", "openbao erase"),
  SWITCH("switching", "tenure import");

  private static final Pattern BLOCK = Pattern.compile("(?s)```(?:sh|bash|shell)\n(.*?)```");

  private final String guide;
  private final String mark;

  GuideBlock(String guide, String mark) {
    this.guide = guide;
    this.mark = mark;
  }

  /** All shell blocks of a page in {@code docs}, with the command as {@link Commands#sh} has it. */
  public static List<String> allOf(String guide) {
    return BLOCK
        .matcher(contentOf(new File("docs", guide + ".md"), "UTF-8"))
        .results()
        .map(found -> found.group(1).stripIndent().strip().replace("./tenure ", "tenure "))
        .toList();
  }

  public String script() {
    List<String> found = allOf(guide).stream().filter(block -> block.contains(mark)).toList();
    assertThat(found).as("the blocks of %s with %s", guide, mark).hasSize(1);
    return found.get(0);
  }

  /** The words of a block that is one command without quotes. */
  public List<String> words() {
    return List.of(script().split("[\\s\\\\]+"));
  }
}
