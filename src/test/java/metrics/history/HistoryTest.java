package metrics.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import kube.Key;
import metrics.Runs;
import metrics.history.RunReport.Result;
import org.junit.jupiter.api.Test;
import testkit.TestClock;

class HistoryTest {
  private final History history = new History();

  @Test
  void anObjectKeepsItsNewestRuns() {
    for (int i = 0; i < 20; i++) {
      history.add(Runs.of("acme", "a", Result.ERROR, "x".repeat(10_000)), i);
    }

    assertThat(history.lastRuns()).hasSize(1);
    assertThat(history.lastRuns().get(0).andEarlier().map(PastRun::endedAt))
        .containsExactly(19L, 18L, 17L, 16L, 15L, 14L, 13L, 12L);
    assertThat(history.lastRuns().get(0).report().detail()).hasSize(History.MAX_DETAIL);
  }

  @Test
  void aFloodCostsEarlierRunsButHidesNoTrouble() {
    history.add(Runs.of("quiet", "stuck", Result.SUCCESS, "PoolExhausted"), 0);
    history.add(Runs.of("quiet", "healed", Result.ERROR, "boom"), 0);
    history.add(Runs.of("quiet", "healed", Result.SUCCESS, ""), 0);
    for (int i = 0; i < 100_000; i++) {
      history.add(Runs.of("loud", "n" + i / 2, Result.ERROR, "boom"), i);
    }

    assertThat(history.troubled()).hasSize(50_001);
    assertThat(history.lastRuns().stream().mapToInt(run -> run.length() - 1).sum())
        .as("earlier runs")
        .isEqualTo(History.MAX_RUNS / 2);
    history.keepOnly("quiet"::equals);
    assertThat(history.lastRuns()).extracting(run -> run.report().name()).containsExactly("stuck");
  }

  @Test
  void troubleDatesFromItsStartAndEndsWithAnothersWriteToo() {
    history.add(Runs.of("acme", "a", Result.SUCCESS, ""), 1);
    history.restate(Key.of("acme", "a"), new Health(Health.State.WAITING, "Slow: wait"), 2);
    history.restate(Key.of("acme", "unknown"), new Health(Health.State.WAITING, "Slow: wait"), 2);
    assertThat(history.troubled()).extracting(PastRun::since).containsExactly(2L);
    history.restate(Key.of("acme", "a"), Health.SETTLED, 3);
    assertThat(history.troubled()).isEmpty();

    history.add(Runs.of("acme", "a", Result.REQUEUE, ""), 4);
    history.add(Runs.of("acme", "a", Result.ERROR, "boom"), 5);
    assertThat(history.troubled()).extracting(PastRun::since).containsExactly(4L);
  }

  @Test
  void theTrendCoversFiveMinutes() {
    TestClock clock = new TestClock();
    Trend trend = new Trend(clock::now);
    trend.queued(9);
    trend.ran(Runs.of("acme", "a", Result.ERROR, ""), true);
    clock.advance(Duration.ofSeconds(299));

    assertThat(trend.slices()).hasSize(60).startsWith(new Trend.Slice(9, 1, 1, .002, .03));
    assertThat(trend.work()).containsExactly(new Trend.Work("root:acme", 1, .03));
    clock.advance(Duration.ofSeconds(1));
    assertThat(trend.slices()).hasSize(60).containsOnly(new Trend.Slice(0, 0, 0, 0, 0));
    assertThat(trend.work()).isEmpty();

    trend.queued(3);
    clock.advance(Duration.ofSeconds(-5));
    assertThat(trend.slices())
        .as("after the clock was set back")
        .containsOnly(new Trend.Slice(0, 0, 0, 0, 0));
  }

  @Test
  void percentilesAreWithinATenthAndAddUp() {
    Latencies odd = new Latencies();
    Latencies even = new Latencies();
    assertThat(odd.percentiles()).isEmpty();
    IntStream.rangeClosed(1, 1000)
        .forEach(millis -> (millis % 2 == 0 ? even : odd).add(millis * 1_000_000L));

    assertThat(odd.plus(even).percentiles())
        .zipSatisfy(
            List.of(.5, .9, .99),
            (got, exact) -> assertThat(got).isBetween(exact * .9, exact * 1.1));
  }
}
