package faults;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import util.PrivateFiles;

/**
 * {@code -Dfaults=1000 -Dreplicas=3 -Dseed=7} makes the short run a long one, and {@code
 * -Dprovider=real-kcp} puts it on kcp. With {@code -Dreleased=DIR}, the classes of an earlier
 * release, it starts as a rolling upgrade from that.
 */
class FaultRunTest {
  /** An earlier release is known to break the promises when its ledger writes outlast its share. */
  private static final Predicate<Fault> DURING_UPGRADE =
      fault -> fault == Fault.TERMINATE || (fault.compareTo(Fault.COMPACT) >= 0 && !fault.isLoss());

  @Test
  @Timeout(value = 12, unit = TimeUnit.HOURS)
  void noFaultChangesDuplicatesOrLosesAGrant(@TempDir Path directory) throws Exception {
    long seed = Long.getLong("seed", 1);
    int faults = Integer.getInteger("faults", 40);
    String released = System.getProperty("released");
    Path logs = Path.of("target", "fault-run-" + seed);
    PrivateFiles.delete(logs);
    Files.createDirectories(logs);
    try (Servers servers = Servers.start(directory)) {
      int replicas = Integer.getInteger("replicas", 2);
      FaultRun run =
          new FaultRun(servers, replicas, seed, logs, released == null ? null : Path.of(released));
      if (released != null) {
        run.upgrade(faults / replicas, DURING_UPGRADE);
      }
      run.inflict(released == null ? faults : Fault.values().length, any -> true);
      run.calm();
      System.out.printf("Seed %d: %s%n", seed, run.summary());
    }
  }
}
