package metrics.history;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One run of one key.
 *
 * @param workspace the workspace's identity
 * @param path its path, or empty if that did not resolve
 * @param cause what woke the key: a watch, signal, timer or retry
 * @param detail an error or a notice, or empty. It may hold a tenant's text.
 * @param next when the key runs again without an event, or null for never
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
    @Nullable Duration next) {

  /** The workspace as people know it: its path, or failing that its identity. */
  public String place() {
    return path.isEmpty() ? workspace : path;
  }

  /** The name, after the namespace where there is one. */
  public String qualifiedName() {
    return namespace.isEmpty() ? name : namespace + "/" + name;
  }

  RunReport shortenedTo(int length) {
    if (detail.length() <= length) {
      return this;
    }
    int end = length - (Character.isHighSurrogate(detail.charAt(length - 1)) ? 1 : 0);
    String cut = detail.substring(0, end) + "...";
    return new RunReport(
        workspace, path, namespace, name, cause, waitedNanos, ranNanos, result, cut, next);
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
