package alloc.policy;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Reason;
import alloc.Wish;
import alloc.pages.LeaseRecord;
import alloc.values.Block;
import alloc.values.Family;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A wish that has been read and found well-formed.
 *
 * @param length 0 if neither a length nor a value was given
 * @param family null if any will do
 * @param refusal why it is not well-formed, in which case the rest means nothing
 */
public record ValidWish(
    String pool,
    int length,
    @Nullable Block value,
    @Nullable Family family,
    String parent,
    @Nullable Refusal refusal) {
  private static final int MAX_TEXT = 253;
  private static final int MAX_PATH = 1024;

  public static ValidWish of(LeaseKind kind, LeaseRequest request) {
    Wish wish = request.wish();
    Block value = wish.value().isEmpty() ? null : Block.read(kind, wish.value()).orElse(null);
    if (value == null && !wish.value().isEmpty()) {
      return kind == LeaseKind.SUBNET
          ? refused(
              Reason.INVALID_PREFIX,
              "spec.prefix is not an address, or a CIDR block such as 10.100.7.0/24")
          : refused(Reason.INVALID_SPEC, "spec.port must be 1 to 65535");
    }
    Family family = familyOf(wish);
    String fault = request.fault().isEmpty() ? faultOf(request.key()) : request.fault();
    fault = fault.isEmpty() ? faultOfSize(kind, wish, value, family) : fault;
    fault = fault.isEmpty() ? faultOfParent(request) : fault;
    if (!fault.isEmpty()) {
      return refused(Reason.INVALID_SPEC, fault);
    }
    int length = value == null ? (int) wish.length() : value.length();
    return new ValidWish(wish.pool(), length, value, family, wish.parent(), null);
  }

  /** Whether a record, whose value lies in this pool now, needs no move. */
  public boolean isMetBy(LeaseRecord held, @Nullable Pool containing) {
    return refusal == null
        && (value == null
            ? length == 0 || length == held.value().length()
            : value.equals(held.value()))
        && (family == null || family == held.value().family())
        && parent.equals(held.parent() == null ? "" : held.parent().name())
        && (pool.isEmpty()
            || pool.equals(held.pool())
            || (containing != null && pool.equals(containing.name())));
  }

  /** A length past 32 can only mean IPv6. */
  private static @Nullable Family familyOf(Wish wish) {
    if (wish.family().isEmpty()) {
      return wish.length() > Family.IPV4.bits() ? Family.IPV6 : null;
    }
    return Stream.of(Family.IPV4, Family.IPV6)
        .filter(family -> family.word().equalsIgnoreCase(wish.family()))
        .findAny()
        .orElse(null);
  }

  private static String faultOfSize(
      LeaseKind kind, Wish wish, @Nullable Block value, @Nullable Family family) {
    int longest = kind == LeaseKind.PORT ? 0 : family == null ? Family.IPV6.bits() : family.bits();
    if (!wish.family().isEmpty() && (family == null || kind == LeaseKind.PORT)) {
      return "spec.family must be IPv4 or IPv6, and is for subnets";
    } else if (wish.length() < 0 || wish.length() > longest) {
      return "spec.prefixLength %d is not the length of a %s%s"
          .formatted(
              wish.length(), kind.noun(), wish.family().isEmpty() ? "" : " in " + wish.family());
    } else if (value != null && wish.length() != 0 && wish.length() != value.length()) {
      return "spec.prefixLength " + wish.length() + " contradicts spec.prefix " + value;
    }
    return value != null && family != null && family != value.family()
        ? "spec.family " + family.word() + " contradicts spec.prefix " + value
        : "";
  }

  private static String faultOfParent(LeaseRequest request) {
    Wish wish = request.wish();
    if (wish.parent().isEmpty()) {
      return "";
    } else if (request.holder() == null) {
      return "a host-side lease has no parent";
    } else if (wish.parent().equals(request.name()) || !isPart(wish.parent())) {
      return "spec.parent must name another lease of this workspace";
    }
    return wish.pool().isEmpty() ? "" : "a lease with a parent names no pool";
  }

  private static String faultOf(LeaseKey key) {
    if (key.workspace().contains("/") || key.workspace().length() > MAX_PATH) {
      return "the workspace is not a path such as root:acme";
    } else if (!isPart(key.cluster())) {
      return "spec.clusterRef.name must have at most 253 characters and no /";
    }
    return isPart(key.purpose()) ? "" : "spec.purpose must have at most 253 characters and no /";
  }

  private static boolean isPart(String text) {
    return text.indexOf('/') < 0 && text.codePointCount(0, text.length()) <= MAX_TEXT;
  }

  private static ValidWish refused(Reason reason, String message) {
    return new ValidWish("", 0, null, null, "", new Refusal(reason, message));
  }
}
