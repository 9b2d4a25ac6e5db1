package bus;

import org.jspecify.annotations.Nullable;

/**
 * Published by an identity server when what became of a GuestIdentityGrant has changed. It is
 * immutable. {@code Tenure.grantEvents()} subscribes.
 *
 * @param workspace the workspace's identity
 * @param outcome null once there is nothing to say: the grant is gone or has been edited
 */
public record GrantEvent(String workspace, String name, @Nullable GrantOutcome outcome) {
  /** The address on the event bus, after the instance's name and a dot. */
  public static final String TOPIC = "grants.events";

  /** The grant is in force. */
  public static final String APPLIED = "Applied";

  /** Its spec was refused. */
  public static final String INVALID = "InvalidGrant";

  /** Another grant has its role. */
  public static final String ROLE_CONFLICT = "RoleConflict";

  /** It waits for something that the detail names. */
  public static final String PENDING = "Pending";

  /** The server did not take it, and will be asked again. */
  public static final String SYNC_FAILED = "SyncFailed";

  /** Why a grant is pending while its workspace has no identity server. */
  public static final String NO_SERVER = "no running OpenBaoServer here declares identityOIDC";

  /**
   * What became of one generation of one grant.
   *
   * @param reason that of the {@code Applied} condition
   * @param detail why it is not applied or, if it is, the folder of the guest's certificate
   * @param repaired whether the last pass undid a change by hand
   * @param undelivered why the Secret that it asks for is not in place; otherwise empty
   */
  public record GrantOutcome(
      String uid,
      long generation,
      String reason,
      String detail,
      boolean repaired,
      String undelivered) {}
}
