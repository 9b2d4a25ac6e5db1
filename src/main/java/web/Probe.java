package web;

import io.vertx.core.MultiMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** A set of named checks, answered in the plain text of Kubernetes' own components. */
record Probe(Map<String, BooleanSupplier> checks) {
  /** Runs the named check, or with an empty name all that the query does not exclude. */
  Answer answer(String name, MultiMap query) {
    if (name.isEmpty()) {
      return all(query.getAll("exclude"), query.contains("verbose"));
    }
    BooleanSupplier check = checks.get(name);
    if (check == null) {
      return Answer.text(404, "no such check\n");
    }
    return check.getAsBoolean()
        ? Answer.text(200, "ok")
        : Answer.text(500, "internal server error: " + name + " is not ready; see the log\n");
  }

  private Answer all(List<String> excluded, boolean verbose) {
    StringBuilder lines = new StringBuilder();
    boolean failed = false;
    for (Map.Entry<String, BooleanSupplier> check : new TreeMap<>(checks).entrySet()) {
      String name = check.getKey();
      if (excluded.contains(name)) {
        lines.append("[+]").append(name).append(" excluded: ok\n");
      } else if (check.getValue().getAsBoolean()) {
        lines.append("[+]").append(name).append(" ok\n");
      } else {
        failed = true;
        lines.append("[-]").append(name).append(" failed: reason withheld\n");
      }
    }
    return failed
        ? Answer.text(500, lines + "healthz check failed\n")
        : Answer.text(200, verbose ? lines + "healthz check passed\n" : "ok");
  }
}
