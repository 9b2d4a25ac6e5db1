package controllers.childapplication;

import java.util.Comparator;
import tools.jackson.databind.JsonNode;

/** A component, as it reports itself or as a network lists it. */
record Part(String kind, String name, boolean ready, boolean failed) {
  static final Comparator<Part> ORDER = Comparator.comparing(Part::kind).thenComparing(Part::name);

  /** The status is a component's own, or an item of a network's entry. */
  static Part of(String kind, String name, JsonNode status) {
    return new Part(
        Fields.shortened(kind),
        Fields.shortened(name),
        Fields.isTrue(status, "ready"),
        Fields.text(status, "phase").equals("Failed"));
  }

  @Override
  public String toString() {
    return kind + " " + name;
  }
}
