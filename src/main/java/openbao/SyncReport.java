package openbao;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one sync did and found. It is filled in on the event loop as the sync goes. */
public final class SyncReport {
  public static final String IN_SYNC = "InSync";
  public static final String SYNC_FAILED = "SyncFailed";
  public static final String APPLY_FAILED = "ApplyFailed";
  public static final String CONFLICT = "Conflict";

  /**
   * What became of an object, or of all that a guest role needs.
   *
   * @param error why it is not in place, or empty
   * @param repaired whether it had been changed by hand
   */
  public record Result(String error, boolean repaired) {
    static final Result IN_PLACE = new Result("", false);

    public boolean failed() {
      return !error.isEmpty();
    }

    Result and(Result next) {
      return new Result(failed() ? error : next.error, repaired || next.repaired);
    }
  }

  public final NavigableSet<String> conflicts = new TreeSet<>();
  public final NavigableSet<String> pending = new TreeSet<>();
  public final NavigableSet<String> warnings = new TreeSet<>();

  /** By the name of the guest role. */
  public final Map<String, Result> guests = new HashMap<>();

  private final NavigableSet<String> failedReads = new TreeSet<>();
  private final NavigableSet<String> failedWrites = new TreeSet<>();
  private @Nullable String lastChange;

  /** Notes a failed request, login or file operation. */
  public Result failed(Throwable failure) {
    boolean write = failure instanceof BaoException request && request.isWrite();
    String message = requireNonNullElse(failure.getMessage(), failure.toString());
    (write ? failedWrites : failedReads).add(message);
    return new Result(message, false);
  }

  /** Notes something that could not be read, outside the server. */
  public void unread(String problem) {
    failedReads.add(problem);
  }

  /** Whether trying again soon can help. */
  public boolean hasFailures() {
    return !failedReads.isEmpty() || !failedWrites.isEmpty();
  }

  /** The reason of the {@code Synced} condition. */
  public String reason() {
    if (hasFailures()) {
      return failedReads.isEmpty() ? APPLY_FAILED : SYNC_FAILED;
    }
    return conflicts.isEmpty() ? IN_SYNC : CONFLICT;
  }

  /** The first problem of the kind that {@link #reason} names. */
  public String message() {
    return Stream.of(failedReads, failedWrites, conflicts)
        .filter(problems -> !problems.isEmpty())
        .map(all -> all.first() + (all.size() > 1 ? " (and " + (all.size() - 1) + " more)" : ""))
        .findFirst()
        .orElse("the server holds what is declared");
  }

  public Optional<String> lastChange() {
    return Optional.ofNullable(lastChange);
  }

  void changed(String what) {
    lastChange = what;
  }
}
