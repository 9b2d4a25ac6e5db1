package openbao;

import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A server's {@code state.json}: what Tenure must remember across its own restarts. It is changed
 * only on the controller's event loop, and {@link ServerFiles#save} makes that durable.
 */
public final class Journal {
  static final int VERSION = 1;

  /** The prefix of an owned path that is a folder in the server's directory. */
  static final String FILES = "file:";

  /**
   * The object that may run here, and its last valid spec.
   *
   * @param home the name of the workspace's folder, by which a copy made elsewhere is told
   * @param workspace the workspace's identity
   * @param created the object's creation time, which orders the servers of a workspace
   */
  public record Claim(
      String home,
      String workspace,
      String path,
      String uid,
      String created,
      long generation,
      JsonNode spec) {
    public boolean signsForGuests() {
      return spec.at("/declared/identityOIDC").isObject();
    }
  }

  public int version = VERSION;

  /** Set before a port or process is taken, and cleared once both are given back. */
  public @Nullable Claim claim;

  public @Nullable String childUid;

  /** Whether the storage has been unsealed and its root token revoked. */
  public boolean bootstrapped;

  /** The paths that Tenure may remove, each with a digest of the body that it last wrote there. */
  public SortedMap<String, String> owned = new TreeMap<>();

  /** The uid of the grant that holds each guest role. */
  public SortedMap<String, String> holders = new TreeMap<>();

  public @Nullable String unsealedInstance;
  public @Nullable String unsealedAt;
  public @Nullable String lastChange;
  public @Nullable String lastChangeAt;
  public @Nullable String syncedAt;
  public @Nullable Long syncedGeneration;
  public @Nullable String lastTidy;

  /** Whether a guest's certificate, which is the last of it to be pruned, may still exist. */
  public boolean hasGuest(String entity) {
    return owned.containsKey(FILES + GuestRole.folderOf(entity));
  }
}
