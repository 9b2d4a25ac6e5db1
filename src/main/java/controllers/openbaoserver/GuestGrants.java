package controllers.openbaoserver;

import api.Exported;
import api.GuestIdentityGrant;
import bus.GrantEvent;
import bus.GrantEvent.GrantOutcome;
import controllers.Wiring;
import host.StatusException;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import kube.Availability;
import kube.Key;
import kube.Kind;
import kube.Stored;
import kube.UndecodableException;
import kube.Update;
import openbao.files.Journal;
import openbao.spec.GuestRole;
import org.jspecify.annotations.Nullable;
import settings.Settings;

/**
 * The valid GuestIdentityGrants of every workspace, and what was last said of each. It follows the
 * watch itself, so that a list that cannot be had never keeps a server sealed.
 */
final class GuestGrants {
  private static final int MAX_ROLES = 5000;
  private static final Kind<?> KIND = Kind.of(GuestIdentityGrant.class);

  /** One valid generation of a grant. */
  record Checked(Key key, String uid, long generation, String created, GuestRole role) {}

  /**
   * Who gets which guest role.
   *
   * @param revoked the guests that are still to be pruned, and get no role until then
   * @param holders the journal's next record of the grant that holds each role
   */
  record Allotment(List<Checked> winners, Set<String> revoked, Map<String, String> holders) {
    static final Allotment NONE = new Allotment(List.of(), Set.of(), Map.of());

    List<GuestRole> roles() {
      return winners.stream().map(Checked::role).toList();
    }
  }

  private final Wiring wiring;
  private final Map<String, Map<String, Checked>> workspaces = new HashMap<>();
  private final Map<Key, GrantOutcome> told = new HashMap<>();
  private boolean listed;

  GuestGrants(Wiring wiring) {
    this.wiring = wiring;
  }

  boolean isWatched() {
    return wiring.settings().runs(Settings.BuiltIn.GUESTIDENTITYGRANT);
  }

  Multi<List<Update>> watch() {
    return wiring.kube().watch(Exported.COMPUTE_VMS, KIND);
  }

  /** Takes in the watch's updates, and returns the workspaces that they concern. */
  Set<String> apply(List<Update> updates, Set<String> withServers) {
    Set<String> changed = new HashSet<>();
    for (Update update : updates) {
      if (update instanceof Update.State state
          && listed != (state.availability() == Availability.LISTED)) {
        listed = !listed;
        changed.addAll(withServers);
      } else if (update instanceof Update.Put put && take(put.object(), !put.object().deleting())) {
        changed.add(put.object().key().workspace());
      } else if (update instanceof Update.Removed removed && take(removed.object(), false)) {
        changed.add(removed.object().key().workspace());
      }
    }
    return changed;
  }

  /**
   * Whether every grant of the workspace is known, so that one that is absent is gone. An export
   * without an endpoint has a list that looks complete and empty, so if one of the expected uids is
   * absent, the server is asked.
   */
  Uni<Boolean> isComplete(String workspace, Collection<String> expected) {
    Set<String> absent = new HashSet<>(expected);
    in(workspace).forEach(grant -> absent.remove(grant.uid));
    return !listed || absent.isEmpty()
        ? Uni.createFrom().item(listed)
        : wiring
            .kube()
            .liveUids(Exported.COMPUTE_VMS, KIND)
            .map(Optional::isPresent)
            .onFailure()
            .recoverWithItem(false);
  }

  /**
   * Gives each role to one grant: its recorded holder, else the oldest. The others are told why
   * not. A revoked guest keeps its record, so that a pruning that fails is repeated.
   */
  Allotment allot(String workspace, Journal journal) {
    Set<String> revoked = revoked(workspace, journal);
    Comparator<Checked> precedence =
        Comparator.<Checked, Boolean>comparing(
                grant -> !grant.uid.equals(journal.holders().get(grant.role.name())))
            .thenComparing(Checked::created)
            .thenComparing(grant -> grant.key.name());
    Map<String, Checked> winners = new HashMap<>();
    for (Checked grant : in(workspace).stream().sorted(precedence).toList()) {
      Checked holder = winners.get(grant.role.name());
      if (revoked.contains(grant.role.entity())) {
        tell(grant, GrantEvent.PENDING, "the guest's earlier certificate is being revoked", false);
      } else if (holder != null) {
        tell(
            grant,
            GrantEvent.ROLE_CONFLICT,
            "grant " + holder.key.name() + " holds this role",
            false);
      } else if (winners.size() == MAX_ROLES) {
        tell(grant, GrantEvent.PENDING, "a server holds at most " + MAX_ROLES + " grants", false);
      } else {
        winners.put(grant.role.name(), grant);
      }
    }
    Map<String, String> holders = new HashMap<>(journal.holders());
    holders.keySet().removeIf(role -> !revoked.contains(GuestRole.entityOf(role)));
    winners.forEach((role, grant) -> holders.put(role, grant.uid));
    return new Allotment(List.copyOf(winners.values()), revoked, holders);
  }

  void tellPending(String workspace, String why) {
    in(workspace).forEach(grant -> tell(grant, GrantEvent.PENDING, why, false));
  }

  /** Publishes an outcome if it is news, and still concerns the grant as it is. */
  void tell(Checked grant, String reason, String detail, boolean repaired) {
    GrantOutcome outcome = new GrantOutcome(grant.uid, grant.generation, reason, detail, repaired);
    Checked current =
        workspaces.getOrDefault(grant.key.workspace(), Map.of()).get(grant.key.name());
    if (grant.equals(current) && !outcome.equals(told.put(grant.key, outcome))) {
      publish(grant.key, outcome);
    }
  }

  private Collection<Checked> in(String workspace) {
    return workspaces.getOrDefault(workspace, Map.of()).values();
  }

  /** The guests that are not pruned yet, though every grant that held a role of theirs is gone. */
  private Set<String> revoked(String workspace, Journal journal) {
    Map<String, String> entities = new HashMap<>();
    in(workspace).forEach(grant -> entities.put(grant.uid, grant.role.entity()));
    Set<String> held = new HashSet<>();
    Set<String> revoked = new HashSet<>();
    for (Map.Entry<String, String> holder : journal.holders().entrySet()) {
      String entity = GuestRole.entityOf(holder.getKey());
      (entity.equals(entities.get(holder.getValue())) ? held : revoked).add(entity);
    }
    revoked.removeIf(entity -> held.contains(entity) || !journal.hasGuest(entity));
    return revoked;
  }

  /** Returns whether the workspace's valid grants have changed. */
  private boolean take(Stored stored, boolean live) {
    Key key = stored.key();
    Map<String, Checked> grants =
        workspaces.computeIfAbsent(key.workspace(), id -> new HashMap<>());
    Checked old = grants.get(key.name());
    if (live
        && old != null
        && old.uid.equals(stored.uid())
        && old.generation == stored.generation()) {
      return false;
    }
    Checked next = grants.compute(key.name(), (name, before) -> live ? check(stored) : null);
    workspaces.remove(key.workspace(), Map.of());
    if (told.remove(key) != null) {
      publish(key, null);
    }
    return old != null || next != null;
  }

  private static @Nullable Checked check(Stored stored) {
    try {
      GuestIdentityGrant grant = stored.as(GuestIdentityGrant.class);
      String created = grant.metadata().getCreationTimestamp();
      return new Checked(
          stored.key(), grant.uid(), grant.generation(), created, GuestRole.of(grant));
    } catch (StatusException | UndecodableException reportedByTheGrantController) {
      return null;
    }
  }

  private void publish(Key key, @Nullable GrantOutcome outcome) {
    wiring.bus().publish(GrantEvent.TOPIC, new GrantEvent(key.workspace(), key.name(), outcome));
  }
}
