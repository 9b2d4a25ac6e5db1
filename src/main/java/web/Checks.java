package web;

import io.vertx.core.MultiMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;

/**
 * A probe's named checks, answered in the plain text of Kubernetes' own components. Each check
 * gives its problem in one line that names no tenant, or nothing. Safe from any thread.
 */
public final class Checks {
  private final Map<String, Supplier<String>> checks = new ConcurrentSkipListMap<>();

  /** Adds a check. A controller may be named like another check, and then both must pass. */
  public void add(String name, Supplier<String> problem) {
    checks.merge(
        name,
        problem,
        (one, other) ->
            () -> {
              String first = one.get();
              return first.isEmpty() ? other.get() : first;
            });
  }

  /** The problem of each check that fails, by its name. */
  public SortedMap<String, String> failing() {
    SortedMap<String, String> problems = new TreeMap<>();
    checks.forEach((name, check) -> problems.put(name, check.get()));
    problems.values().removeIf(String::isEmpty);
    return problems;
  }

  /** Runs the named check, or with an empty name all that the query does not exclude. */
  HttpAnswer answer(String name, MultiMap query) {
    if (name.isEmpty()) {
      return all(query.getAll("exclude"), query.contains("verbose"));
    }
    Supplier<String> check = checks.get(name);
    if (check == null) {
      return HttpAnswer.text(404, "no such check\n");
    }
    String problem = check.get();
    return problem.isEmpty()
        ? HttpAnswer.text(200, "ok")
        : HttpAnswer.text(500, "internal server error: " + name + " failed: " + problem + "\n");
  }

  private HttpAnswer all(List<String> excluded, boolean verbose) {
    StringBuilder lines = new StringBuilder();
    boolean failed = false;
    for (Map.Entry<String, Supplier<String>> check : checks.entrySet()) {
      String name = check.getKey();
      String problem = check.getValue().get();
      if (excluded.contains(name)) {
        lines.append("[+]").append(name).append(" excluded: ok\n");
      } else if (problem.isEmpty()) {
        lines.append("[+]").append(name).append(" ok\n");
      } else {
        failed = true;
        lines.append("[-]").append(name).append(" failed: ").append(problem).append('\n');
      }
    }
    return failed
        ? HttpAnswer.text(500, lines + "healthz check failed\n")
        : HttpAnswer.text(200, verbose ? lines + "healthz check passed\n" : "ok");
  }
}
