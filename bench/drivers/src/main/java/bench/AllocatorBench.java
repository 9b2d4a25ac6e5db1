package bench;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import alloc.engine.Allocator;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.policy.HostUse;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseRequest;
import alloc.policy.Pool;
import alloc.policy.ShownGrant;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;
import settings.Settings;

/** The allocator alone: one grant and its release, in pools of several sizes and degrees of use. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Warmup(iterations = 2, time = 700, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@Fork(
    value = 1,
    jvmArgsAppend = {"-Xms3g", "-Xmx6g"})
public class AllocatorBench implements Allocator.Events {
  private static final Instant NOW = Instant.EPOCH;

  /** The pool has two to the power of this many blocks. */
  @Param({"10", "20"})
  public int bits;

  @Param({"0", "50", "99"})
  public int percentFull;

  private final LeaseRequest request = request(-1);
  private Allocator allocator;

  public static void main(String[] arguments) throws RunnerException {
    Report.table("The allocator alone", "Blocks", "Full", "µs per grant and release");
    List<Samples> cases = new ArrayList<>();
    for (RunResult result :
        new Runner(
                new OptionsBuilder()
                    .include(AllocatorBench.class.getName())
                    .verbosity(VerboseMode.SILENT)
                    .shouldFailOnError(true)
                    .build())
            .run()) {
      Samples micros = new Samples();
      result
          .getPrimaryResult()
          .getStatistics()
          .getRawData()
          .forEachRemaining(sample -> micros.add(sample.getKey()));
      Report.row(
          1 << Integer.parseInt(result.getParams().getParam("bits")),
          result.getParams().getParam("percentFull") + "%",
          micros);
      cases.add(micros);
    }
    cases.sort(Comparator.comparing(Samples::median));
    // A thousand times the blocks, so anything that walks the pool would be far past this.
    Targets.atMost(
        "The allocator's cost per grant, worst case over best",
        1.5,
        cases.get(cases.size() - 1).over(cases.get(0)));
  }

  @Setup
  public void fill() {
    Settings settings =
        Settings.parse(
            "subnets: {pools: [{cidr: 10.0.0.0/%d, prefixLength: 28, quota: 2000000, coolDown: 0s}]}"
                .formatted(28 - bits));
    allocator = new Allocator(LeaseKind.SUBNET, HostUse.NONE, new Random(1)::nextLong, this);

    allocator.usePools(List.of(Pool.of(settings.subnets().pools().get(0))));
    allocator.pageSet().load(List.of());
    allocator.followOwnership(workspace -> true, 0, 1);
    commit();
    for (int n = 0; n < (1L << bits) * percentFull / 100; n++) {
      allocator.decide(request(n), NOW);
    }
    commit();
    if (!(allocator.decide(request, NOW) instanceof LeaseDecision.Committing)
        || !allocator.holds(request.holderId())) {
      throw new IllegalStateException("the pool has no room");
    }
  }

  @Benchmark
  public LeaseDecision grantAndRelease() {
    allocator.release(request.holderId(), NOW);
    return allocator.decide(request, NOW);
  }

  private void commit() {
    allocator
        .pageSet()
        .flush(Integer.MAX_VALUE, page -> true, NOW)
        .forEach(write -> allocator.pageSet().written(write.page().name(), "v"));
    allocator.pagesChanged(NOW);
  }

  private static LeaseRequest request(int n) {
    String name = "l" + n;
    return new LeaseRequest(
        new LeaseKey("root:w", "web", name),
        new Holder("w", name, name, true),
        Wish.ANY,
        "",
        "",
        ShownGrant.NOTHING,
        false);
  }

  @Override
  public void changed(LeaseRecord before, LeaseRecord after) {}

  @Override
  public void answered(LeaseRequest answered, LeaseDecision answer) {}
}
