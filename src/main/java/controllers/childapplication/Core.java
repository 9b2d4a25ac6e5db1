package controllers.childapplication;

import api.Condition;
import api.Resource;
import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * A HostProcess that is named like a core.
 *
 * @param ref its unit, or its name if it has none
 */
record Core(String name, String ref, boolean ready, boolean failed) {
  private static final Pattern UNIT = Pattern.compile("socialweb-core-.*-dev\\.service");
  private static final Pattern NAME = Pattern.compile("core-.*-dev");

  /** Empty for any other process. */
  static Optional<Core> of(JsonNode process) {
    String name = Fields.text(process.path("metadata"), "name");
    String annotated = Fields.text(process.at("/metadata/annotations"), Resource.GROUP + "/unit");
    String unit = annotated.isEmpty() ? Fields.text(process.path("spec"), "unit") : annotated;
    if (!UNIT.matcher(unit).matches() && !NAME.matcher(name).matches()) {
      return Optional.empty();
    }
    JsonNode status = process.path("status");
    String phase = Fields.text(status, "phase");
    boolean unready =
        Fields.items(status, "conditions")
            .filter(condition -> Fields.text(condition, "type").equals(Condition.READY))
            .anyMatch(condition -> Fields.text(condition, "status").equals(Condition.FALSE));
    return Optional.of(
        new Core(
            name,
            unit.isEmpty() ? name : Fields.shortened(unit),
            phase.equals("Running") && !unready,
            phase.equals("Failed") || phase.equals("Lost")));
  }
}
