package host.process;

/** Why a spec is not run. The message is shown to the tenant. */
final class Refused extends Exception {
  static final String UNSUPPORTED = "Unsupported";
  static final String INVALID_SPEC = "InvalidSpec";
  static final String NOT_ALLOWED = "NotAllowed";
  static final String START_FAILED = "StartFailed";

  private static final long serialVersionUID = 1;

  private final String reason;
  private final String text;

  Refused(String reason, String text) {
    super(reason + ": " + text, null, false, false);
    this.reason = reason;
    this.text = text;
  }

  String reason() {
    return reason;
  }

  String text() {
    return text;
  }
}
