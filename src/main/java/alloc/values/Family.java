package alloc.values;

/** A space of numbers that blocks are cut from. */
public enum Family {
  IPV4(32),
  IPV6(128),
  PORT(16);

  private final int bits;

  Family(int bits) {
    this.bits = bits;
  }

  public int bits() {
    return bits;
  }
}
