package alloc;

/**
 * What is asked for, as it was typed. Empty or 0 means unset.
 *
 * @param length a subnet's prefix length
 * @param value a CIDR block, or a port number
 */
public record Wish(String pool, long length, String value) {
  public static final Wish ANY = new Wish("", 0, "");

  public Wish {
    pool = pool.strip();
    value = value.strip();
  }

  public Wish inPool(String name) {
    return new Wish(name, length, value);
  }

  public Wish ofLength(int prefixLength) {
    return new Wish(pool, prefixLength, value);
  }

  public Wish exactly(String prefixOrPort) {
    return new Wish(pool, length, prefixOrPort);
  }
}
