package host.process;

import api.HostProcess;
import host.StatusException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the supervisor knows of a process, which unlike a status no tenant can write.
 *
 * @param phase one of {@link HostProcess}'s phases
 * @param reason that of the {@code Ready} condition
 * @param restartKey the key of the latest start
 * @param runtime present exactly while a process is alive
 */
public record ProcessState(
    String phase,
    String reason,
    String message,
    @Nullable String lostReason,
    @Nullable String restartKey,
    HostProcess.@Nullable Instance runtime,
    HostProcess.@Nullable Result lastResult,
    List<HostProcess.Listener> listeners) {
  static final ProcessState DELETED = of(HostProcess.STOPPED, "stopped for deletion");

  /** A state that has only a phase so far. */
  static ProcessState of(String phase, String reason, String message) {
    return new ProcessState(phase, reason, message, null, null, null, null, List.of());
  }

  public static ProcessState of(String phase, String message) {
    return of(phase, phase, message);
  }

  static ProcessState of(StatusException failure) {
    return of(HostProcess.FAILED, failure.reason(), failure.detail());
  }

  public boolean alive() {
    return runtime != null;
  }

  /** Whether it is Running, and was started with this key. */
  public boolean runs(String key) {
    return phase.equals(HostProcess.RUNNING) && key.equals(restartKey);
  }
}
