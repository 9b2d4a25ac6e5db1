package kube;

/**
 * The answer depends on a shard or a watch that cannot be read at present. A run that ends with
 * this has not failed: it changes nothing, and is repeated.
 */
public final class NotKnownException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Says what cannot be read. */
  public NotKnownException(String what) {
    super(what, null, false, false);
  }
}
