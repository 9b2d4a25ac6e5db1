package kube.client;

import api.Condition;
import java.util.ArrayList;
import java.util.List;

/** The parts of an object's status that say how it fares, read without decoding the rest. */
public record StatusSigns(String phase, List<Condition> conditions) {
  private static final StatusSigns NONE = new StatusSigns("", List.of());

  /** A field of another shape than the usual one counts as absent. */
  static StatusSigns in(byte[] object) {
    JsonCursor json = new JsonCursor(object);
    return json.enterAt("status") && json.take('{') ? status(json) : NONE;
  }

  private static StatusSigns status(JsonCursor json) {
    String phase = "";
    List<Condition> conditions = new ArrayList<>(2);
    while (json.nextField()) {
      if (json.isAt("phase")) {
        phase = json.text();
      } else if (json.isAt("conditions") && json.take('[')) {
        while (!json.take(']')) {
          if (json.take('{')) {
            conditions.add(condition(json));
          } else {
            json.skip();
          }
        }
      } else {
        json.skip();
      }
    }
    return new StatusSigns(phase, conditions);
  }

  private static Condition condition(JsonCursor json) {
    String type = "";
    String status = "";
    String reason = "";
    String message = "";
    while (json.nextField()) {
      if (json.isAt("type")) {
        type = json.text();
      } else if (json.isAt("status")) {
        status = json.text();
      } else if (json.isAt("reason")) {
        reason = json.text();
      } else if (json.isAt("message")) {
        message = json.text();
      } else {
        json.skip();
      }
    }
    return new Condition(type, status, reason, message, 0, null);
  }
}
