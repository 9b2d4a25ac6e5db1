package faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import plane.Admin;

class CheckerTest {
  private final Checker checker = new Checker();
  private Instant time = Instant.now().truncatedTo(ChronoUnit.SECONDS);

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
    checker.delete("a/x");
    put("b", 1, "", "10.0.0.0/24");
    assertThat(checker.violations()).isEmpty();

    put("c", 1, "", "10.0.0.128/25");
    assertThat(checker.violations()).singleElement().asString().startsWith("overlap");
  }

  @Test
  void anEditExcusesNoChangeOfAValueThatStillMeetsIt() {
    put("a", 1, "prefixLength: 24", "10.0.0.0/24");
    put("a", 2, "", "10.0.1.0/24");
    put("a", 2, "", "10.0.0.0/24");
    assertThat(checker.violations()).hasSize(2).allMatch(line -> line.startsWith("changed"));
  }

  @Test
  void aValueThatWasLostAndGrantedAgainHasChanged() {
    put("a", 1, "", "10.0.0.0/24");
    time = time.plusSeconds(1);
    put("a", 1, "", "10.0.0.0/24");
    assertThat(checker.violations()).singleElement().asString().contains("granted it again");
  }

  @Test
  void theHostsValuesQuotasAndCoolDownsAreHeldToo() {
    checker.putHost("host/key", "10.9.0.0/24", 1);
    put("a", 1, "", "10.9.0.0/28");
    IntStream.rangeClosed(0, Checker.SHARED_QUOTA)
        .forEach(n -> put("q" + n, 1, "pool: shared", "10.1." + n + ".0/24"));
    put("t", 1, "pool: tight", "10.2.0.0/24");
    checker.deleting("t", "x");
    checker.delete("t/x");
    put("other", 1, "pool: tight", "10.2.0.0/24");
    assertThat(checker.violations())
        .map(line -> line.substring(0, line.indexOf(" at ")))
        .containsExactly("overlap", "past the quota", "cut short");
  }

  private void put(String workspace, int generation, String spec, String prefix) {
    String yaml =
        """
        metadata: {name: x, generation: %d}
        spec: {%s}
        status: {phase: Allocated, prefix: %s, observedGeneration: %1$d, allocatedAt: '%s'}
        """
            .formatted(generation, spec, prefix, time);
    checker.put(workspace + "/x", Admin.manifests(yaml).get(0), generation);
  }
}
