package alloc;

/**
 * What is asked for, as it was typed. Empty or 0 means unset.
 *
 * @param length a subnet's prefix length
 * @param value a CIDR block, an address or a port number
 * @param family {@code IPv4} or {@code IPv6}
 * @param parent the name of the lease to take the value out of, which only an object can have
 */
public record Wish(String pool, long length, String value, String family, String parent) {
  public static final Wish ANY = new Wish("", 0, "");

  public Wish {
    pool = pool.strip();
    value = value.strip();
    family = family.strip();
    parent = parent.strip();
  }

  public Wish(String pool, long length, String value) {
    this(pool, length, value, "", "");
  }

  public Wish ofFamily(String name) {
    return new Wish(pool, length, value, name, parent);
  }

  public Wish inPool(String name) {
    return new Wish(name, length, value, family, parent);
  }

  public Wish ofLength(int prefixLength) {
    return new Wish(pool, prefixLength, value, family, parent);
  }

  public Wish exactly(String prefixOrPort) {
    return new Wish(pool, length, prefixOrPort, family, parent);
  }
}
