package replicas;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import settings.PathPattern;
import settings.Settings;
import util.Digests;

/**
 * A replica's {@code workspaces} setting as text. Replicas share buckets only with those of the
 * same scope. A workspace that is in several scopes belongs to the one whose name sorts first.
 */
final class Scopes {
  /** It sorts before every path. */
  private static final String ALL = "*";

  private static final String NONE = "none";

  /** What comes before the digest of a {@code namespaceSelector}, which ends a name. */
  private static final String SELECTOR = " ?";

  private Scopes() {}

  static String name(Settings settings) {
    String selector = settings.namespaceSelector();
    return name(settings.workspaces())
        + (selector == null ? "" : SELECTOR + Digests.shortSha256(selector));
  }

  /**
   * Whether a scope that sorts first takes namespaces that it may not serve, and ours would. It is
   * given all that its paths match, since only its own replicas know what its selector chooses.
   */
  static boolean takesTooMuch(String ahead, String ours) {
    int selector = ahead.indexOf(SELECTOR);
    return selector >= 0 && !ours.endsWith(ahead.substring(selector));
  }

  private static String name(@Nullable List<PathPattern> patterns) {
    if (patterns == null || patterns.isEmpty()) {
      return patterns == null ? ALL : NONE;
    }
    return patterns.stream()
        .map(String::valueOf)
        .sorted()
        .distinct()
        .collect(Collectors.joining(" "));
  }

  /** Null for all workspaces. */
  static @Nullable List<PathPattern> patterns(String whole) {
    String name = whole.contains(SELECTOR) ? whole.substring(0, whole.indexOf(SELECTOR)) : whole;
    if (name.isEmpty() || name.equals(NONE)) {
      return List.of();
    }
    return name.equals(ALL) ? null : Stream.of(name.split(" ")).map(PathPattern::parse).toList();
  }

  /** Tests whether any of some scopes has a verified path, or "" for an unverified one. */
  static Predicate<String> union(Set<String> names) {
    if (names.stream().anyMatch(name -> patterns(name) == null)) {
      return path -> true;
    }
    List<PathPattern> all =
        names.stream().flatMap(name -> requireNonNull(patterns(name)).stream()).toList();
    return path -> PathPattern.anyMatches(all, path);
  }
}
