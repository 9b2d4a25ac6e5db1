package alloc.values;

/** A space of numbers that blocks are cut from. */
public enum Family {
  IPV4("IPv4", 32),
  IPV6("IPv6", 128),
  PORT("Port", 16);

  private final String word;
  private final int bits;

  Family(String word, int bits) {
    this.word = word;
    this.bits = bits;
  }

  /** As a spec or a status has it. */
  public String word() {
    return word;
  }

  public int bits() {
    return bits;
  }
}
