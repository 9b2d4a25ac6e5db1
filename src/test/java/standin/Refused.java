package standin;

import tools.jackson.databind.node.ObjectNode;

/** An answer other than success. */
final class Refused extends RuntimeException {
  private static final long serialVersionUID = 1;

  final int code;
  final String body;

  private Refused(int code, String body) {
    super(code + " " + body);
    this.code = code;
    this.body = body;
  }

  static Refused status(int code, String message) {
    return new Refused(code, statusOf(code, message).toString());
  }

  static Refused verbatim(int code, String body) {
    return new Refused(code, body);
  }

  static void unless(boolean allowed, int code, String message) {
    if (!allowed) {
      throw status(code, message);
    }
  }

  static ObjectNode statusOf(int code, String message) {
    ObjectNode status = Backing.object().put("kind", "Status").put("apiVersion", "v1");
    status.putObject("metadata");
    return status.put("status", "Failure").put("message", message).put("code", code);
  }
}
