package host.front;

/** A call to a front failed. The message may name the host's files, so it is not for tenants. */
public final class FrontException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** How it failed. */
  public enum Fault {
    UNREACHABLE,
    /** The request may still be carried out. */
    TIMED_OUT,
    BAD_ANSWER,
    /** The front understood, said no and changed nothing. */
    REFUSED
  }

  private final Fault fault;

  FrontException(Fault fault, String message) {
    super(message);
    this.fault = fault;
  }

  public Fault fault() {
    return fault;
  }
}
