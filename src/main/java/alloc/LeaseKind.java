package alloc;

/** What is leased. */
public enum LeaseKind {
  SUBNET,
  PORT;

  /** The word for one value: subnet or port. */
  public String noun() {
    return this == SUBNET ? "subnet" : "port";
  }
}
