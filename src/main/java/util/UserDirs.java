package util;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;

/** Where Tenure keeps a user's files, by the XDG base directory rules. */
public final class UserDirs {
  private UserDirs() {}

  public static Path home() {
    return Path.of(requireNonNullElse(System.getenv("HOME"), System.getProperty("user.home")));
  }

  public static Path state() {
    return under("XDG_STATE_HOME", ".local/state");
  }

  public static Path cache() {
    return under("XDG_CACHE_HOME", ".cache");
  }

  private static Path under(String variable, String usual) {
    String set = System.getenv(variable);
    return (set == null || set.isEmpty() ? home().resolve(usual) : Path.of(set)).resolve("tenure");
  }
}
