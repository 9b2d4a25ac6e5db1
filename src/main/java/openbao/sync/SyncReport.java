package openbao.sync;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import openbao.client.BaoException;
import openbao.spec.GuestRole;
import org.jspecify.annotations.Nullable;

/** What one sync did and found. It is filled in on the event loop as the sync goes. */
public final class SyncReport {
  public static final String IN_SYNC = "InSync";

  final NavigableSet<String> conflicts = new TreeSet<>();
  final NavigableSet<String> pending = new TreeSet<>();
  final NavigableSet<String> warnings = new TreeSet<>();
  final Map<String, SyncResult> guests = new HashMap<>();

  boolean cutShort;
  private final NavigableSet<String> failedReads = new TreeSet<>();
  private final NavigableSet<String> failedWrites = new TreeSet<>();
  private @Nullable String lastChange;
  private String logged = "";

  /** Notes a failed request, login or file operation. */
  public SyncResult failed(Throwable failure) {
    boolean write = failure instanceof BaoException request && request.isWrite();
    String message = requireNonNullElse(failure.getMessage(), failure.toString());
    (write ? failedWrites : failedReads).add(message);
    return new SyncResult(message, false);
  }

  /** Notes something that could not be read, outside the server. */
  public void unread(String problem) {
    failedReads.add(problem);
  }

  public void conflict(String problem) {
    conflicts.add(problem);
  }

  public Stream<String> conflicts() {
    return conflicts.stream();
  }

  /** The paths that wait for a mount. */
  public Stream<String> pending() {
    return pending.stream();
  }

  public Stream<String> warnings() {
    return warnings.stream();
  }

  /**
   * A role that the sync did not reach has the sync's own problem, unless it was left for the next.
   */
  public Optional<SyncResult> of(GuestRole role) {
    return Optional.ofNullable(
        guests.getOrDefault(role.name(), cutShort ? null : new SyncResult(message(), false)));
  }

  /** Whether guests were left for the next sync. */
  public boolean isCutShort() {
    return cutShort;
  }

  /** Adds the cause that the server gave only in its log. */
  public void logged(String line) {
    logged = line.isEmpty() ? "" : "; the server logged: " + line;
  }

  /** Whether trying again soon can help. */
  public boolean hasFailures() {
    return !failedReads.isEmpty() || !failedWrites.isEmpty();
  }

  /** The reason of the {@code Synced} condition. */
  public String reason() {
    if (hasFailures()) {
      return failedReads.isEmpty() ? "ApplyFailed" : "SyncFailed";
    }
    return conflicts.isEmpty() ? IN_SYNC : "Conflict";
  }

  /** The first problem of the kind that {@link #reason} names. */
  public String message() {
    return Stream.of(failedReads, failedWrites, conflicts)
        .filter(problems -> !problems.isEmpty())
        .map(all -> all.first() + (all.size() > 1 ? " (and " + (all.size() - 1) + " more)" : ""))
        .findFirst()
        .map(problem -> problem + logged)
        .orElse("the server holds what is declared");
  }

  public @Nullable String lastChange() {
    return lastChange;
  }

  void changed(String what) {
    lastChange = what;
  }
}
