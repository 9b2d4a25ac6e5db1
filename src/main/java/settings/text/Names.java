package settings.text;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Checks and suggestions for the names that people type. */
public final class Names {
  private static final String ROOT = "root:";
  private static final Pattern DNS_LABEL = Pattern.compile("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?");

  private Names() {}

  public static boolean isDnsLabel(String text) {
    return DNS_LABEL.matcher(text).matches();
  }

  /** Whether the text is DNS labels joined by colons. */
  public static boolean isPath(String text) {
    return Arrays.stream(text.split(":", -1)).allMatch(Names::isDnsLabel);
  }

  /** The workspace path that a Kubernetes namespace stands for. */
  public static String pathOf(String namespace) {
    return ROOT + namespace.replace("--", ":");
  }

  /** The inverse of {@link #pathOf}; empty for a path that no namespace stands for. */
  public static Optional<String> namespaceOf(String path) {
    return Optional.of(path)
        .filter(whole -> whole.startsWith(ROOT))
        .map(whole -> whole.substring(ROOT.length()).replace(":", "--"))
        .filter(namespace -> isDnsLabel(namespace) && pathOf(namespace).equals(path));
  }

  /** Returns the valid name that takes the fewest edits to reach. */
  public static String nearest(String typed, Collection<String> valid) {
    LevenshteinDistance distance = LevenshteinDistance.getDefaultInstance();
    return valid.stream()
        .min(Comparator.comparing(name -> distance.apply(fold(typed), fold(name))))
        .orElse("");
  }

  /** Makes {@code coolDown}, {@code cool_down} and {@code Cool-Down} equal. */
  static String fold(String name) {
    return name.strip().replace("_", "").replace("-", "").toLowerCase(Locale.ROOT);
  }
}
