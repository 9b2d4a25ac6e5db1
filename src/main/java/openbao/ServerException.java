package openbao;

/** Why a server or grant cannot be served. Its message is for the tenant and holds no secret. */
public final class ServerException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public static final String INVALID_SPEC = "InvalidSpec";
  public static final String NOT_ALLOWED = "NotAllowed";
  public static final String UNSUPPORTED = "Unsupported";
  public static final String CHILD_CONFLICT = "ChildConflict";
  public static final String PROCESS_FAILED = "ProcessFailed";
  public static final String KEYS_MISSING = "KeysMissing";
  public static final String STORAGE_MISSING = "StorageMissing";
  public static final String IO_ERROR = "IOError";

  private final String code;
  private final String detail;

  public ServerException(String code, String detail) {
    super(code + ": " + detail, null, false, false);
    this.code = code;
    this.detail = detail;
  }

  public String code() {
    return code;
  }

  public String detail() {
    return detail;
  }
}
