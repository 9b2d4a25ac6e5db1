package settings;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import settings.text.Names;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.ser.std.ToStringSerializer;

/** A workspace path, or with a final {@code :*} every path below it. */
@JsonSerialize(using = ToStringSerializer.class)
public record PathPattern(String path, boolean below) {
  public static PathPattern parse(String text) {
    String pattern = text.strip().toLowerCase(Locale.ROOT);
    boolean below = pattern.endsWith(":*");
    String path = below ? pattern.substring(0, pattern.length() - 2) : pattern;
    SettingsException.check(
        Names.isPath(path) && (path + ":").startsWith("root:"),
        "",
        "\"" + text + "\" is not a workspace path; write root:acme, or root:acme:* for all below");
    return new PathPattern(path, below);
  }

  /** Whether any pattern matches. The caller checks that the path is verified. */
  public static boolean anyMatches(List<PathPattern> patterns, String path) {
    for (PathPattern pattern : patterns) {
      if (pattern.matches(path)) {
        return true;
      }
    }
    return false;
  }

  /** The Kubernetes namespaces that a scope names; empty if it is unset or has a wildcard. */
  public static Optional<List<String>> namespacesOf(@Nullable List<PathPattern> scope) {
    return scope == null || scope.stream().anyMatch(PathPattern::below)
        ? Optional.empty()
        : Optional.of(
            scope.stream()
                .flatMap(one -> Names.namespaceOf(one.path).stream())
                .distinct()
                .toList());
  }

  public boolean matches(String candidate) {
    return below
        ? candidate.startsWith(path) && candidate.startsWith(":", path.length())
        : candidate.equals(path);
  }

  @Override
  public String toString() {
    return below ? path + ":*" : path;
  }
}
