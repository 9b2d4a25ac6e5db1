package faults;

import static org.assertj.core.api.Assertions.assertThat;

import cli.install.Admin;
import org.junit.jupiter.api.Test;

class CheckerTest {
  private final Checker checker = new Checker();

  @Test
  void aValueMayChangeOnlyAfterAnEditThatAsksForIt() {
    put("a", 1, "prefixLength: 24", "10.0.0.0/24");
    put("a", 2, "prefixLength: 25", "10.0.1.0/25");
    assertThat(checker.violations()).isEmpty();

    put("a", 3, "prefixLength: 25, purpose: p", "10.0.2.0/25");
    assertThat(checker.violations()).singleElement().asString().startsWith("changed");
  }

  @Test
  void aBlockInsideAnotherOverlapsItUntilThatIsDeleted() {
    put("a", 1, "", "10.0.0.0/24");
    checker.delete("a");
    put("b", 1, "", "10.0.0.0/24");
    assertThat(checker.violations()).isEmpty();

    put("c", 1, "", "10.0.0.128/25");
    assertThat(checker.violations()).singleElement().asString().startsWith("overlap");
  }

  private void put(String key, int generation, String spec, String prefix) {
    String yaml =
        """
        metadata: {generation: %d}
        spec: {%s}
        status: {phase: Allocated, prefix: %s, observedGeneration: %1$d}
        """;
    checker.put(key, Admin.manifests(yaml.formatted(generation, spec, prefix)).get(0), generation);
  }
}
