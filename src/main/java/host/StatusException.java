package host;

import java.util.List;

/** A failure that an object's status shows. Its text is for the tenant, so it holds no secret. */
public final class StatusException extends RuntimeException {
  public static final String INVALID_SPEC = "InvalidSpec";
  public static final String NOT_ALLOWED = "NotAllowed";
  public static final String UNSUPPORTED = "Unsupported";
  public static final String START_FAILED = "StartFailed";
  public static final String CHILD_CONFLICT = "ChildConflict";
  public static final String PROCESS_FAILED = "ProcessFailed";
  public static final String KEYS_MISSING = "KeysMissing";
  public static final String STORAGE_MISSING = "StorageMissing";
  public static final String OWNER_UNKNOWN = "OwnerUnknown";
  public static final String DATA_LOST = "DataLost";
  public static final String DISK_FULL = "DiskFull";
  public static final String BINARY_REFUSED = "BinaryRefused";
  public static final String IO_ERROR = "IOError";

  private static final long serialVersionUID = 1;
  private final String reason;
  private final String detail;

  public StatusException(String reason, String detail) {
    super(reason + ": " + detail, null, false, false);
    this.reason = reason;
    this.detail = detail;
  }

  /** Whether the failure is a verdict on a spec, as opposed to trouble in serving it. */
  public static boolean isRefusal(Throwable failure) {
    return failure instanceof StatusException e
        && List.of(INVALID_SPEC, NOT_ALLOWED, UNSUPPORTED).contains(e.reason);
  }

  public String reason() {
    return reason;
  }

  public String detail() {
    return detail;
  }
}
