package runtime;

/**
 * A {@link View} was asked for objects that did not fit the cache budget, or that a watch's options
 * leave out. Let it end the run: the objects are then read from the server, and the reconciler is
 * called again.
 */
public abstract class NotCachedException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  /** The message names the first such object. */
  protected NotCachedException(String message) {
    super(message);
  }
}
