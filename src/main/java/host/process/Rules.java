package host.process;

import api.HostProcess;
import host.StatusException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import kube.Workspace;
import org.jspecify.annotations.Nullable;
import settings.HostProcessSettings.Rule;
import settings.PathPattern;
import settings.Settings;

/** Decides what a tenant may run without a permit. It is immutable. */
public final class Rules {
  private record Compiled(Rule rule, List<Pattern> argv) {}

  private final List<Compiled> rules;
  private final @Nullable List<PathPattern> scope;

  public Rules(Settings settings) {
    scope = settings.workspaces();
    rules =
        settings.hostProcess().allow().stream()
            .map(rule -> new Compiled(rule, rule.argv().stream().map(Pattern::compile).toList()))
            .toList();
  }

  /** How many objects the workspace may have for this one to be admitted; 0 if it is refused. */
  public int limit(Workspace workspace, HostProcess.@Nullable Spec spec) {
    try {
      return check(workspace, Specs.check(spec, false));
    } catch (StatusException refused) {
      return 0;
    }
  }

  boolean allows(Workspace workspace, Program program) {
    return !matching(workspace, program).isEmpty();
  }

  /** Returns the largest {@code maxProcesses} of the rules that match. */
  int check(Workspace workspace, Program program) {
    return matching(workspace, program).stream()
        .mapToInt(each -> each.rule.maxProcesses())
        .max()
        .orElseThrow(
            () -> new StatusException(StatusException.NOT_ALLOWED, explain(workspace, program)));
  }

  private List<Compiled> matching(Workspace workspace, Program program) {
    return about(workspace, program).stream()
        .filter(each -> mismatch(each, program).isEmpty())
        .toList();
  }

  /** A tenant is told nothing of other workspaces' rules. */
  private String explain(Workspace workspace, Program program) {
    if (!workspace.verified()) {
      return workspace.doubt();
    }
    return about(workspace, program).stream()
        .flatMap(each -> mismatch(each, program).stream())
        .findFirst()
        .orElse("no rule in the operator's hostProcess.allow lets this workspace run spec.exec");
  }

  private List<Compiled> about(Workspace workspace, Program program) {
    return rules.stream()
        .filter(each -> each.rule.exec().equals(program.exec()))
        .filter(each -> workspace.matches(each.rule.workspaces()))
        .filter(each -> scope == null || workspace.matches(scope))
        .toList();
  }

  private static Optional<String> mismatch(Compiled compiled, Program program) {
    Rule rule = compiled.rule;
    if (program.argv().size() != compiled.argv.size()) {
      return Optional.of("spec.argv must have a length of " + compiled.argv.size());
    }
    for (int i = 0; i < compiled.argv.size(); i++) {
      if (!matches(compiled.argv.get(i), program.argv().get(i))) {
        return Optional.of("spec.argv[" + i + "] is not an allowed value");
      }
    }
    if (!rule.env().containsAll(program.env().keySet())) {
      return Optional.of("spec.env may set only " + rule.env());
    } else if (program.workDir() != null && !rule.workDirs().contains(program.workDir())) {
      return Optional.of("spec.workDir is not an allowed directory");
    } else if (program.memoryMax() > rule.maxMemory()) {
      return Optional.of("spec.limits.memoryMax must be set to at most " + rule.maxMemory());
    }
    return Optional.empty();
  }

  private static boolean matches(Pattern pattern, String argument) {
    try {
      return pattern.matcher(argument).matches();
    } catch (StackOverflowError tooLong) {
      // The matcher recurses once for each repetition of a group, and a tenant picks the length.
      return false;
    }
  }
}
