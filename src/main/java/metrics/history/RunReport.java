package metrics.history;

import java.time.Duration;
import kube.Key;
import org.jspecify.annotations.Nullable;

/**
 * One run of one key.
 *
 * @param workspace the workspace's identity
 * @param path its path, or empty if that did not resolve
 * @param cause what woke the key: a watch, signal, timer or retry
 * @param detail an error or a notice, or empty. It may hold a tenant's text.
 * @param next when the key runs again without an event, or null for never
 * @param status what the object's status said when the run had ended
 * @param traceId empty if the run was not traced
 */
public record RunReport(
    String workspace,
    String path,
    String namespace,
    String name,
    String cause,
    long waitedNanos,
    long ranNanos,
    Result result,
    String detail,
    @Nullable Duration next,
    Health status,
    String traceId) {
  private static final Health IGNORED =
      new Health(Health.State.IGNORED, "it is out of the controller's scope, or filtered out");

  /** The worse of how the run ended and of what the object's status says. */
  public Health health() {
    boolean again = next != null && !next.isZero();
    return switch (result) {
      case REJECTED, ERROR, PANIC, TIMEOUT -> new Health(Health.State.FAILING, detail);
      case REQUEUE -> waiting("Backoff: the controller asked to run again");
      case SKIPPED -> {
        if (again && (path.isEmpty() || detail.startsWith("waiting"))) {
          yield waiting("NoPath: its workspace has no path yet");
        }
        yield status.state() == Health.State.GONE || (next != null && !again) ? status : IGNORED;
      }
      case SUCCESS, REQUEUE_AFTER -> detail.isEmpty() ? status : waiting(detail);
      case GONE -> Health.GONE;
    };
  }

  private Health waiting(String otherwise) {
    boolean troubled = status.state().isTrouble();
    return new Health(
        troubled ? status.state() : Health.State.WAITING,
        !detail.isEmpty() ? detail : troubled ? status.reason() : otherwise);
  }

  Key key() {
    return new Key(workspace, namespace, name);
  }

  /** The workspace as people know it: its path, or failing that its identity. */
  public String place() {
    return path.isEmpty() ? workspace : path;
  }

  /** The name, after the namespace where there is one. */
  public String qualifiedName() {
    return namespace.isEmpty() ? name : namespace + "/" + name;
  }

  /** The same run with this status, and with no text longer than the limit. */
  RunReport with(Health newer, int limit) {
    if (newer.equals(status) && detail.length() <= limit && newer.reason().length() <= limit) {
      return this;
    }
    return new RunReport(
        workspace,
        path,
        namespace,
        name,
        cause,
        waitedNanos,
        ranNanos,
        result,
        cut(detail, limit),
        next,
        new Health(newer.state(), cut(newer.reason(), limit)),
        traceId);
  }

  private static String cut(String text, int limit) {
    if (text.length() <= limit) {
      return text;
    }
    int end = limit - 3;
    return text.substring(0, Character.isHighSurrogate(text.charAt(end - 1)) ? end - 1 : end)
        + "...";
  }

  /** How a run ended. */
  public enum Result {
    /** Nothing was reconciled: out of scope, path unknown, refused by Only, or cancelled. */
    SKIPPED,
    /** The key has no object, and whatever was to be cleaned up has been. */
    GONE,
    SUCCESS,
    /** A Backoff or Waiting result, or a conflict that is run again at once. */
    REQUEUE,
    REQUEUE_AFTER,
    REJECTED,
    ERROR,
    /** The reconciler threw instead of returning a failed Uni. */
    PANIC,
    TIMEOUT
  }
}
