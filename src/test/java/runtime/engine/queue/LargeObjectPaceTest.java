package runtime.engine.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LargeObjectPaceTest {
  private static final int MIB = 1 << 20;
  private final LargeObjectPace pace = new LargeObjectPace(0);

  @Test
  void largeObjectsWaitOnlyWhileSmallOnesAreServed() {
    assertThat(waits(2, MIB, 0)).containsOnly(0L);
    assertThat(waits(2, 500, 1)).containsOnly(0L);
    assertThat(waits(3, MIB, 2)).containsExactly(0L, 250L, 500L);
    assertThat(waits(1, 500, 2)).containsOnly(0L);
    assertThat(waits(2, MIB, 8)).containsOnly(0L);
  }

  @Test
  void noWaitPassesTwentySeconds() {
    waits(1, 500, 0);

    assertThat(waits(500, MIB, 0)).isSorted().endsWith(20_000L);
  }

  private long[] waits(int runs, int bytes, int second) {
    long now = Duration.ofSeconds(second).toNanos();
    return IntStream.range(0, runs).mapToLong(n -> pace.turnOf(bytes, now).toMillis()).toArray();
  }
}
