package web;

/** A request that cannot be answered, with a message that is meant for whoever sent it. */
final class HttpFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int status;

  HttpFailure(int status, String message) {
    super(message, null, false, false);
    this.status = status;
  }

  int status() {
    return status;
  }
}
