package kube.watch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kube.Key;
import kube.client.ObjectVersion;
import org.junit.jupiter.api.Test;

class CacheBudgetTest {
  private static final int BYTES = 9 << 20;
  private static final byte[] BODY = ("{\"a\":\"" + "x".repeat(10_000) + "\"}").getBytes(UTF_8);

  /** A workspace's tenant is its first letter. */
  private final CacheBudget budget = new CacheBudget(BYTES, workspace -> workspace.substring(0, 1));

  @Test
  void oneWorkspaceLeavesRoomToItsSiblingsAndOneTenantToOthers() {
    assertThat(bytesOf(fill("a1"))).isBetween(BYTES / 2L, BYTES * 55L / 100);
    assertThat(fill("a2")).isNotEmpty();
    assertThat(bytesOf(fill("b1"))).isGreaterThan(BYTES / 8);
  }

  @Test
  void makingWorkspacesGainsLittleAndTheWholeStaysWithinTheBudget() {
    long many = IntStream.range(0, 100).mapToLong(n -> bytesOf(fill("a" + n))).sum();
    long others = Stream.of("b", "c", "d", "e", "f").mapToLong(id -> bytesOf(fill(id))).sum();

    assertThat(many).isLessThanOrEqualTo(BYTES * 2L / 3);
    assertThat(many + others).isLessThanOrEqualTo(BYTES);
  }

  @Test
  void whatIsReleasedIsFreeAgain() {
    List<ObjectVersion> first = fill("a1");
    first.forEach(budget::release);

    assertThat(fill("b1")).hasSameSizeAs(first);
  }

  /** Keeps objects until one does not fit, and returns those that did. */
  private List<ObjectVersion> fill(String workspace) {
    List<ObjectVersion> whole = new ArrayList<>();
    while (true) {
      ObjectVersion kept =
          budget.keep("", new ObjectVersion(Key.of(workspace, "x"), "uid", "1", 1, false, BODY));
      if (!kept.isWhole()) {
        budget.release(kept);
        return whole;
      }
      whole.add(kept);
    }
  }

  private static long bytesOf(List<ObjectVersion> objects) {
    return objects.stream().mapToLong(ObjectVersion::size).sum();
  }
}
