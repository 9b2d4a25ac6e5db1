package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import api.Exported;
import api.GuestIdentityGrant;
import bus.GrantEvent;
import bus.GrantEvent.GrantOutcome;
import controllers.Wiring;
import host.StatusException;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import kube.Availability;
import kube.Key;
import kube.Kind;
import kube.UndecodableException;
import kube.client.ObjectVersion;
import kube.watch.Update;
import kube.workspaces.Kube;
import openbao.files.Journal;
import openbao.spec.GuestRole;
import openbao.sync.Sync;
import org.jspecify.annotations.Nullable;
import settings.Settings;
import util.Unis;

/**
 * The valid GuestIdentityGrants of every workspace, and what was last said of each. It follows the
 * watch itself, so that a list that cannot be had never keeps a server sealed.
 */
final class GuestGrants {
  private static final int MAX_ROLES = 5000;
  private static final Kind<?> KIND = Kind.of(GuestIdentityGrant.class);

  /** One valid generation of a grant. */
  record Checked(
      Key key, String uid, long generation, String created, GuestRole role, String secretName) {}

  /**
   * Who gets which guest role.
   *
   * @param revoked the guests that are still to be pruned, and get no role until then
   * @param awaited the guests whose grants a restore has yet to bring back
   * @param holders the journal's next record of the grant that holds each role
   */
  record Allotment(
      List<Checked> winners,
      Set<String> revoked,
      Set<String> awaited,
      Map<String, String> holders) {
    static final Allotment NONE = new Allotment(List.of(), Set.of(), Set.of(), Map.of());

    Sync.Guests guests() {
      return new Sync.Guests(winners.stream().map(Checked::role).toList(), awaited);
    }
  }

  private final Wiring wiring;
  private final Map<String, Map<String, Checked>> workspaces = new HashMap<>();
  private final Map<Key, GrantOutcome> told = new HashMap<>();

  /** By workspace, the grants that the watch has only a summary of, with no spec. */
  private final Map<String, Map<Key, ObjectVersion>> unread = new HashMap<>();

  private Update.State state = new Update.State(Availability.LOADING, "", Set.of());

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
      if (update instanceof Update.State next) {
        Update.State last = state;
        state = next;
        withServers.stream()
            .filter(id -> isListed(id, last) != isListed(id, next))
            .forEach(changed::add);
      } else if (update instanceof Update.Put put && take(put.object(), !put.object().deleting())) {
        changed.add(put.object().key().workspace());
      } else if (update instanceof Update.Removed removed && take(removed.object(), false)) {
        changed.add(removed.object().key().workspace());
      } else if (update instanceof Update.Excluded left) {
        // Its grants are listed afresh if it is served again, and may have gone by then.
        workspaces.remove(left.workspace());
        unread.remove(left.workspace());
        told.keySet().removeIf(key -> key.workspace().equals(left.workspace()));
      }
    }
    return changed;
  }

  /**
   * Whether every grant of the workspace is known, so that one that is absent is gone. It first
   * reads those that the watch did not keep.
   *
   * @param expected uids whose absence from the watch is no proof, since a shard whose endpoint is
   *     not known yet looks listed and empty
   */
  Uni<Boolean> isComplete(String workspace, Collection<String> expected) {
    Supplier<Boolean> known = () -> isListed(workspace, state) && !unread.containsKey(workspace);
    return Unis.each(List.copyOf(unread.getOrDefault(workspace, Map.of()).values()), this::read)
        .chain(
            () -> known.get() ? areAccountedFor(workspace, expected) : Uni.createFrom().item(false))
        .map(proven -> proven && known.get())
        .onFailure()
        .recoverWithItem(false);
  }

  private boolean isListed(String workspace, Update.State at) {
    String shard = wiring.kube().provider().shardOf(workspace);
    return at.availability() == Availability.LISTED
        && (shard == null ? at.complete() : !at.unlisted().contains(shard));
  }

  private Uni<?> read(ObjectVersion summary) {
    return wiring
        .kube()
        .fetch(Exported.COMPUTE_VMS, KIND, summary.key())
        .invoke(
            whole -> {
              if (summary.equals(
                  unread.getOrDefault(summary.key().workspace(), Map.of()).get(summary.key()))) {
                take(whole.orElse(summary), whole.filter(found -> !found.deleting()).isPresent());
              }
            });
  }

  /** Whether each of these uids is in the watch, or by the server's word gone or invalid. */
  private Uni<Boolean> areAccountedFor(String workspace, Collection<String> uids) {
    Set<String> absent = new HashSet<>(uids);
    in(workspace).forEach(grant -> absent.remove(grant.uid));
    Kube kube = wiring.kube();
    String own = kube.provider().collection(Exported.COMPUTE_VMS, KIND, workspace, "");
    if (absent.isEmpty()) {
      return Uni.createFrom().item(true);
    } else if (own == null) {
      return kube.liveUids(Exported.COMPUTE_VMS, KIND)
          .map(live -> live.filter(all -> Collections.disjoint(all, absent)).isPresent());
    }
    List<ObjectVersion> valid = new ArrayList<>();
    return kube.api()
        .list(
            own,
            kube.provider(),
            false,
            grant -> {
              if (absent.contains(grant.uid()) && !grant.deleting() && check(grant) != null) {
                valid.add(grant);
              }
            })
        .map(version -> valid.isEmpty());
  }

  /**
   * Gives each role to one grant: its recorded holder, else the oldest. The others are told why
   * not. A revoked guest keeps its record, so that a pruning that fails is repeated.
   */
  Allotment allot(String workspace, Journal journal, Instant now) {
    Set<String> awaited = new HashSet<>();
    journal
        .holders()
        .forEach(
            (role, holder) -> {
              if (Journal.awaits(holder, now)) {
                awaited.add(GuestRole.entityOf(role));
              }
            });
    Set<String> revoked = revoked(workspace, journal);
    revoked.removeAll(awaited);
    Comparator<Checked> precedence =
        Comparator.<Checked, Boolean>comparing(
                grant -> !grant.uid.equals(journal.holders().get(grant.role.name())))
            .thenComparing(Checked::created)
            .thenComparing(grant -> grant.key.name());
    Map<String, Checked> winners = new HashMap<>();
    for (Checked grant : in(workspace).stream().sorted(precedence).toList()) {
      Checked holder = winners.get(grant.role.name());
      if (revoked.contains(grant.role.entity())) {
        tell(grant, GrantEvent.PENDING, "the guest's earlier certificate is being revoked");
      } else if (holder != null) {
        tell(grant, GrantEvent.ROLE_CONFLICT, "grant " + holder.key.name() + " holds this role");
      } else if (winners.size() == MAX_ROLES) {
        tell(grant, GrantEvent.PENDING, "a server holds at most " + MAX_ROLES + " grants");
      } else {
        winners.put(grant.role.name(), grant);
      }
    }
    Map<String, String> holders = new HashMap<>(journal.holders());
    winners.values().forEach(grant -> awaited.remove(grant.role.entity()));
    holders
        .keySet()
        .removeIf(
            role ->
                !revoked.contains(GuestRole.entityOf(role))
                    && !awaited.contains(GuestRole.entityOf(role)));
    winners.forEach((role, grant) -> holders.put(role, grant.uid));
    return new Allotment(List.copyOf(winners.values()), revoked, awaited, holders);
  }

  void tellPending(String workspace, String why) {
    in(workspace).forEach(grant -> tell(grant, GrantEvent.PENDING, why));
  }

  private void tell(Checked grant, String reason, String why) {
    tell(grant, reason, why, false, grant.secretName.isEmpty() ? "" : why);
  }

  /** Publishes an outcome if it is news, and still concerns the grant as it is. */
  void tell(Checked grant, String reason, String detail, boolean repaired, String undelivered) {
    GrantOutcome outcome =
        new GrantOutcome(grant.uid, grant.generation, reason, detail, repaired, undelivered);
    if (grant.equals(find(grant.key)) && !outcome.equals(told.put(grant.key, outcome))) {
      publish(grant.key, outcome);
    }
  }

  private @Nullable Checked find(Key key) {
    return workspaces.getOrDefault(key.workspace(), Map.of()).get(key.name());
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
  private boolean take(ObjectVersion stored, boolean live) {
    Key key = stored.key();
    Checked old = find(key);
    boolean same =
        live
            && old != null
            && old.uid.equals(stored.uid())
            && old.generation == stored.generation();
    boolean toRead = live && !same && !stored.isWhole();
    unread
        .computeIfAbsent(key.workspace(), id -> new HashMap<>())
        .compute(key, (any, before) -> toRead ? stored : null);
    unread.remove(key.workspace(), Map.of());
    if (same || toRead) {
      return toRead;
    }
    Map<String, Checked> grants =
        workspaces.computeIfAbsent(key.workspace(), id -> new HashMap<>());
    Checked next = grants.compute(key.name(), (name, before) -> live ? check(stored) : null);
    workspaces.remove(key.workspace(), Map.of());
    if (told.remove(key) != null) {
      publish(key, null);
    }
    return old != null || next != null;
  }

  private static @Nullable Checked check(ObjectVersion stored) {
    try {
      GuestIdentityGrant grant = stored.as(GuestIdentityGrant.class);
      String created = grant.metadata().getCreationTimestamp();
      GuestRole role = GuestRole.of(grant);
      String secret = requireNonNullElse(requireNonNull(grant.spec()).secretName(), "").strip();
      return new Checked(stored.key(), grant.uid(), grant.generation(), created, role, secret);
    } catch (StatusException | UndecodableException reportedByTheGrantController) {
      return null;
    }
  }

  private void publish(Key key, @Nullable GrantOutcome outcome) {
    wiring.bus().publish(GrantEvent.TOPIC, new GrantEvent(key.workspace(), key.name(), outcome));
  }
}
