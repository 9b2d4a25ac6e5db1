package openbao.files;

import host.StatusException;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A product and its version, such as {@code OpenBao 2.6.2}. Both are empty if they are not known.
 */
public record Release(String product, String version) {
  static final Release UNKNOWN = new Release("", "");

  private static final Pattern NAMED =
      Pattern.compile("(?i)(OpenBao|Vault)\\s+v?(\\d{1,9}(?:\\.\\d{1,9}){2})");

  /** The release that a text names, as the output of {@code version} and a server's banner do. */
  static Optional<Release> in(String text) {
    return NAMED
        .matcher(text)
        .results()
        .findFirst()
        .map(found -> new Release(found.group(1), found.group(2)));
  }

  public boolean isOpenBao() {
    return product.equals("OpenBao");
  }

  /**
   * Refuses data that another product or a later version has written, which this could damage.
   *
   * @param forced the release that the operator's config lets open anything
   */
  public void checkOpens(Release writer, @Nullable String forced) {
    boolean follows =
        product.equals(writer.product) && Arrays.compare(numbers(), writer.numbers()) >= 0;
    boolean asked =
        forced != null
            && in(forced)
                .filter(named -> named.toString().equalsIgnoreCase(toString()))
                .isPresent();
    if (!follows && !asked && !writer.equals(UNKNOWN)) {
      throw new StatusException(
          StatusException.BINARY_REFUSED,
          "the data is of %s, and openbao.executable is %s; only openbao.forceVersion hands it over"
              .formatted(writer, this));
    }
  }

  private int[] numbers() {
    return Pattern.compile("\\d+")
        .matcher(version)
        .results()
        .mapToInt(part -> Integer.parseInt(part.group()))
        .toArray();
  }

  @Override
  public String toString() {
    return equals(UNKNOWN) ? "neither OpenBao nor Vault" : product + " " + version;
  }
}
