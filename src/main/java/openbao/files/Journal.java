package openbao.files;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import kube.Workspace;
import openbao.spec.GuestRole;
import openbao.spec.Item;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A server's {@code state.json}: what Tenure must remember across its own restarts.
 *
 * @param occupant set before a port or process is taken, and cleared once both are given back
 * @param bootstrapped whether the storage has been unsealed and its root token revoked
 * @param owned the paths that Tenure may remove, each with a digest of what it last wrote there
 * @param holders the uid of the GuestIdentityGrant that holds each guest role or, after a move to
 *     another workspace, until when a restored grant may take it up
 */
public record Journal(
    @JsonProperty("claim") @Nullable Occupant occupant,
    @Nullable String childUid,
    boolean bootstrapped,
    @JsonUnwrapped LastUnseal unseal,
    Map<String, String> owned,
    Map<String, String> holders,
    @JsonUnwrapped LastSync sync) {
  private static final String AWAITED = "awaited until ";

  static final Journal EMPTY =
      new Journal(
          null,
          null,
          false,
          new LastUnseal(null, null),
          Map.of(),
          Map.of(),
          new LastSync(null, null, null, null, null));

  /**
   * The object that is in service here, and its last valid spec.
   *
   * @param home the name of the workspace's folder, by which a copy made elsewhere is told
   * @param workspace the workspace's identity
   * @param path the verified path under which it was admitted
   * @param created the object's creation time, which orders the servers of a workspace
   */
  public record Occupant(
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

    public Workspace admittedIn() {
      return new Workspace(workspace, path, true);
    }
  }

  /** Which start of the process Tenure last unsealed, and when. */
  public record LastUnseal(@Nullable String unsealedInstance, @Nullable String unsealedAt) {}

  /** What status shows of the syncs so far. */
  public record LastSync(
      @Nullable String lastChange,
      @Nullable String lastChangeAt,
      @Nullable String syncedAt,
      @Nullable Long syncedGeneration,
      @Nullable String lastTidy) {
    /** A sync that changed nothing of a known generation leaves no trace, so it costs no write. */
    public LastSync after(@Nullable String change, long generation, String now) {
      if (change != null) {
        return new LastSync(change, now, now, generation, lastTidy);
      }
      return Objects.equals(syncedGeneration, generation)
          ? this
          : new LastSync(lastChange, lastChangeAt, now, generation, lastTidy);
    }

    public LastSync tidied(String now) {
      return new LastSync(lastChange, lastChangeAt, syncedAt, syncedGeneration, now);
    }
  }

  public Journal {
    owned = Collections.unmodifiableMap(new TreeMap<>(requireNonNullElse(owned, Map.of())));
    holders = Collections.unmodifiableMap(new TreeMap<>(requireNonNullElse(holders, Map.of())));
  }

  public Journal withOccupant(@Nullable Occupant next) {
    return new Journal(next, childUid, bootstrapped, unseal, owned, holders, sync);
  }

  /** The journal once the occupant has gone. */
  public Journal vacated() {
    LastSync kept =
        new LastSync(sync.lastChange, sync.lastChangeAt, sync.syncedAt, null, sync.lastTidy);
    return new Journal(null, null, bootstrapped, unseal, owned, holders, kept);
  }

  /** The journal for another workspace, whose restored grants have other uids and may come late. */
  public Journal moved(Instant until) {
    Map<String, String> awaited = new HashMap<>(holders);
    awaited.replaceAll((role, uid) -> AWAITED + until);
    return vacated().withHolders(awaited);
  }

  /**
   * Whether this value of {@link #holders} keeps a guest for a grant that has yet to be restored.
   */
  public static boolean awaits(String holder, Instant now) {
    return holder.startsWith(AWAITED)
        && now.isBefore(Instant.parse(holder.substring(AWAITED.length())));
  }

  public Journal withChild(String uid) {
    return new Journal(occupant, uid, bootstrapped, unseal, owned, holders, sync);
  }

  public Journal withBootstrapped(boolean done) {
    return new Journal(occupant, childUid, done, unseal, owned, holders, sync);
  }

  public Journal withUnseal(LastUnseal next) {
    return new Journal(occupant, childUid, bootstrapped, next, owned, holders, sync);
  }

  public Journal withOwned(Map<String, String> next) {
    return new Journal(occupant, childUid, bootstrapped, unseal, next, holders, sync);
  }

  public Journal withHolders(Map<String, String> next) {
    return new Journal(occupant, childUid, bootstrapped, unseal, owned, next, sync);
  }

  public Journal withSync(LastSync next) {
    return new Journal(occupant, childUid, bootstrapped, unseal, owned, holders, next);
  }

  /** Whether a guest's certificate, which is the last of it to be pruned, may still exist. */
  public boolean hasGuest(String entity) {
    return owned.containsKey(Item.FILES + GuestRole.folderOf(entity));
  }
}
