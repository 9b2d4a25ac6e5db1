package replicas;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import settings.PathPattern;

/**
 * A replica's {@code workspaces} setting as text. Replicas share buckets only with those of the
 * same scope. A workspace that is in several scopes belongs to the one whose name sorts first.
 */
final class Scopes {
  /** It sorts before every path. */
  private static final String ALL = "*";

  private static final String NONE = "none";

  private Scopes() {}

  static String name(@Nullable List<PathPattern> patterns) {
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
  static @Nullable List<PathPattern> patterns(String name) {
    if (name.isEmpty() || name.equals(NONE)) {
      return List.of();
    }
    return name.equals(ALL) ? null : Stream.of(name.split(" ")).map(PathPattern::parse).toList();
  }

  /** Tests whether any of some scopes has a verified path, or "" for an unverified one. */
  static Predicate<String> union(Set<String> names) {
    if (names.contains(ALL)) {
      return path -> true;
    }
    List<PathPattern> all =
        names.stream().flatMap(name -> requireNonNull(patterns(name)).stream()).toList();
    return path -> PathPattern.anyMatches(all, path);
  }
}
