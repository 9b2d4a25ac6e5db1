package alloc.policy;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Reason;
import alloc.Wish;
import alloc.pages.LeaseRecord;
import alloc.values.Block;
import org.jspecify.annotations.Nullable;

/**
 * A wish that has been read and found well-formed.
 *
 * @param length 0 if neither a length nor a value was given
 * @param refusal why it is not well-formed, in which case the rest means nothing
 */
public record ValidWish(String pool, int length, @Nullable Block value, @Nullable Refusal refusal) {
  private static final int MAX_TEXT = 253;
  private static final int MAX_PATH = 1024;

  public static ValidWish of(LeaseKind kind, LeaseRequest request) {
    Wish wish = request.wish();
    boolean subnet = kind == LeaseKind.SUBNET;
    Block value = wish.value().isEmpty() ? null : Block.read(kind, wish.value()).orElse(null);
    if (value == null && !wish.value().isEmpty()) {
      return subnet
          ? refused(Reason.INVALID_PREFIX, "spec.prefix is not a CIDR block such as 10.100.7.0/24")
          : refused(Reason.INVALID_SPEC, "spec.port must be 1 to 65535");
    }
    String fault = request.fault().isEmpty() ? faultOf(request.key()) : request.fault();
    if (fault.isEmpty() && (wish.length() < 0 || wish.length() > (subnet ? 128 : 0))) {
      fault = "spec.prefixLength " + wish.length() + " is not the length of a " + kind.noun();
    } else if (fault.isEmpty()
        && value != null
        && wish.length() != 0
        && wish.length() != value.length()) {
      fault = "spec.prefixLength " + wish.length() + " contradicts spec.prefix " + value;
    }
    return fault.isEmpty()
        ? new ValidWish(
            wish.pool(), value == null ? (int) wish.length() : value.length(), value, null)
        : refused(Reason.INVALID_SPEC, fault);
  }

  /** Whether a record, whose value lies in this pool by today's config, needs no move. */
  public boolean isMetBy(LeaseRecord held, @Nullable Pool containing) {
    return refusal == null
        && (value == null
            ? length == 0 || length == held.value().length()
            : value.equals(held.value()))
        && (pool.isEmpty()
            || pool.equals(held.pool())
            || (containing != null && pool.equals(containing.name())));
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
    return new ValidWish("", 0, null, new Refusal(reason, message));
  }
}
