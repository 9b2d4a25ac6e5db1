package settings;

import static settings.SettingsException.check;

import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;
import settings.text.Default;

/**
 * The {@code hostProcess} section.
 *
 * @param allow what tenants may run, as the operator's user and with no sandbox. One rule must
 *     match a HostProcess in full; with none, the default, nothing that a tenant writes runs.
 * @param cgroup a cgroup v2 directory that is the operator's to fill; unset uses the one that
 *     systemd has delegated, if any
 */
public record HostProcessSettings(List<Rule> allow, @Nullable Path cgroup) {
  /** The form of an environment variable's name. */
  public static final Pattern ENV_NAME = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");

  /** Whether {@code env} would take this for a program: with a '=' it would be a variable. */
  public static boolean isProgram(String exec) {
    return exec.startsWith("/") && !exec.contains("=");
  }

  /**
   * One program that tenants may run.
   *
   * @param workspaces the verified paths that may run it. Required.
   * @param exec its absolute path, compared as a string. Required.
   * @param argv one regular expression for each argument, which must match all of it
   * @param env the names of the variables that may be set
   * @param workDirs the working directories that may be set, compared as strings
   * @param maxMemory the ceiling for {@code limits.memoryMax}, in bytes
   * @param maxProcesses how many HostProcesses one workspace may have admitted
   */
  public record Rule(
      List<PathPattern> workspaces,
      String exec,
      List<String> argv,
      List<String> env,
      List<String> workDirs,
      @Default("2147483648") long maxMemory,
      @Default("4") int maxProcesses) {

    public Rule {
      check(!workspaces.isEmpty(), "workspaces", "is required; write root:* for all");
      check(isProgram(exec), "exec", "must be an absolute path without '='");
      for (int i = 0; i < argv.size(); i++) {
        try {
          Pattern.compile(argv.get(i));
        } catch (PatternSyntaxException e) {
          throw new SettingsException(
              "argv[" + i + "]", "is not a regular expression: " + e.getDescription());
        }
      }
      env.forEach(
          name ->
              check(ENV_NAME.matcher(name).matches(), "env", name + " is not a variable's name"));
      workDirs.forEach(
          path -> check(path.startsWith("/"), "workDirs", path + " is not an absolute path"));
      check(maxMemory > 0, "maxMemory", "must be at least 1");
      check(maxProcesses > 0, "maxProcesses", "must be at least 1");
    }
  }
}
