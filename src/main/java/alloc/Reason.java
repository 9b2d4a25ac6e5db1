package alloc;

/** Why a lease is not granted as asked. */
public enum Reason {
  INVALID_PREFIX("InvalidPrefix"),
  INVALID_SPEC("InvalidSpec"),
  CLAIM_CONFLICT("ClaimConflict"),
  QUOTA_EXCEEDED("QuotaExceeded"),
  REQUESTED_PREFIX_UNAVAILABLE("RequestedPrefixUnavailable"),
  REQUESTED_PORT_UNAVAILABLE("RequestedPortUnavailable"),
  ALLOCATE_FAILED("AllocateFailed");

  private final String word;

  Reason(String word) {
    this.word = word;
  }

  /** The reason as a condition shows it. */
  @Override
  public String toString() {
    return word;
  }
}
