package host.process;

import api.HostProcess.Instance;
import host.process.Proc.Fate;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Ends what an operator left running, for those who own both: the sandbox, and tests. */
public final class RecordedProcesses {
  private static final Duration POLL = Duration.ofMillis(10);
  private static final Duration AFTER_KILL = Duration.ofSeconds(5);

  private RecordedProcesses() {}

  /**
   * Stops every process that a state directory records and that is still the recorded one, all at
   * once, and blocks until they have ended. Stop the operator first. A later one starts them again.
   *
   * @param grace how long each gets after its stop signal, before SIGKILL
   * @throws IOException if a process outlives SIGKILL, or a record cannot be updated
   */
  public static void stopAll(Path stateDirectory, Duration grace) throws IOException {
    StateFiles files = new StateFiles(stateDirectory);
    List<ProcessRecord> stopping = new ArrayList<>();
    List<Instance> left = new ArrayList<>();
    for (ProcessRecord record : files.records().records()) {
      Instance runtime = record.runtime();
      if (runtime != null && Proc.fate(runtime) == Fate.OURS) {
        Proc.signal(runtime, record.program().stopSignal());
        stopping.add(record.stopping(Instant.now()));
        left.add(runtime);
      }
    }
    awaitEnds(left, grace);
    for (Instance runtime : left) {
      Proc.signal(runtime, "KILL");
    }
    awaitEnds(left, AFTER_KILL);
    for (ProcessRecord record : stopping) {
      files.write(record);
    }
    if (!left.isEmpty()) {
      throw new IOException("pid " + left.get(0).pid() + " has outlived SIGKILL");
    }
  }

  /** Removes from the list each process that ends in time. */
  private static void awaitEnds(List<Instance> left, Duration time) throws IOException {
    long deadline = System.nanoTime() + time.toNanos();
    while (!left.isEmpty() && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(POLL.toNanos());
      for (Instance runtime : List.copyOf(left)) {
        if (Proc.fate(runtime) != Fate.OURS) {
          Proc.killRest(runtime);
          left.remove(runtime);
        }
      }
    }
  }
}
