package controllers.openbaoserver;

import api.GuestIdentityGrant;
import bus.Bus;
import bus.GrantEvent;
import bus.GrantEvent.GrantOutcome;
import host.StatusException;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import kube.Availability;
import kube.Key;
import kube.Stored;
import kube.UndecodableException;
import kube.Update;
import openbao.GuestRole;
import openbao.Journal;
import org.jspecify.annotations.Nullable;

/**
 * The valid grants of every workspace, each checked once per generation, and what was last said of
 * each. It follows the watch itself, so that a list that cannot be had never keeps a server sealed.
 */
final class GrantBook {
  /** The most guest roles of one server. */
  static final int MAX_ROLES = 5000;

  /** One valid generation of a grant. */
  static final class Entry {
    final Key key;
    final String uid;
    final GuestRole role;
    private final long generation;
    private final String created;
    private @Nullable GrantOutcome told;
    private boolean current = true;

    private Entry(Stored stored, GuestIdentityGrant grant) {
      key = stored.key();
      uid = stored.uid();
      generation = stored.generation();
      created = grant.metadata().getCreationTimestamp();
      role = GuestRole.of(grant);
    }
  }

  private final Bus bus;
  private final Map<String, Map<String, Entry>> workspaces = new HashMap<>();
  private boolean complete;

  GrantBook(Bus bus) {
    this.bus = bus;
  }

  /** Whether every grant is known, so that one that is absent is gone. */
  boolean isComplete() {
    return complete;
  }

  Collection<Entry> in(String workspace) {
    return workspaces.getOrDefault(workspace, Map.of()).values();
  }

  /** Takes in a watch's updates, and returns the workspaces whose grants they changed. */
  Set<String> apply(List<Update> updates) {
    Set<String> changed = new HashSet<>();
    for (Update update : updates) {
      if (update instanceof Update.State state) {
        complete = state.availability() == Availability.LISTED;
      } else if (update instanceof Update.Put put && take(put.object(), !put.object().deleting())) {
        changed.add(put.object().key().workspace());
      } else if (update instanceof Update.Removed removed && take(removed.object(), false)) {
        changed.add(removed.object().key().workspace());
      }
    }
    return changed;
  }

  /** The guests that are not pruned yet, though every grant that held a role of theirs is gone. */
  Set<String> revoked(String workspace, Journal journal) {
    Map<String, String> entities = new HashMap<>();
    in(workspace).forEach(entry -> entities.put(entry.uid, entry.role.entity()));
    Set<String> held = new HashSet<>();
    Set<String> revoked = new HashSet<>();
    journal.holders.forEach(
        (role, uid) -> {
          String entity = GuestRole.entityOf(role);
          (entity.equals(entities.get(uid)) ? held : revoked).add(entity);
        });
    revoked.removeIf(entity -> held.contains(entity) || !journal.hasGuest(entity));
    return revoked;
  }

  /**
   * Gives each role to one grant: its recorded holder, else the oldest. The others are told why
   * not. A revoked guest gets none, and keeps its record so that a failed pruning is repeated.
   */
  List<Entry> settle(String workspace, Map<String, String> holders, Set<String> revoked) {
    Comparator<Entry> precedence =
        Comparator.<Entry, Boolean>comparing(
                entry -> !entry.uid.equals(holders.get(entry.role.name())))
            .thenComparing(entry -> entry.created)
            .thenComparing(entry -> entry.key.name());
    Map<String, Entry> winners = new HashMap<>();
    for (Entry entry : in(workspace).stream().sorted(precedence).toList()) {
      Entry holder = winners.get(entry.role.name());
      if (revoked.contains(entry.role.entity())) {
        tell(entry, GrantEvent.PENDING, "the guest's earlier certificate is being revoked", false);
      } else if (holder != null) {
        tell(
            entry,
            GrantEvent.ROLE_CONFLICT,
            "grant " + holder.key.name() + " holds this role",
            false);
      } else if (winners.size() == MAX_ROLES) {
        tell(entry, GrantEvent.PENDING, "a server holds at most " + MAX_ROLES + " grants", false);
      } else {
        winners.put(entry.role.name(), entry);
      }
    }
    holders.keySet().removeIf(role -> !revoked.contains(GuestRole.entityOf(role)));
    winners.forEach((role, entry) -> holders.put(role, entry.uid));
    return List.copyOf(winners.values());
  }

  void tellPending(String workspace, String why) {
    in(workspace).forEach(entry -> tell(entry, GrantEvent.PENDING, why, false));
  }

  /** Publishes an outcome if it is news, and still concerns the grant as it is. */
  void tell(Entry entry, String reason, String detail, boolean repaired) {
    GrantOutcome outcome = new GrantOutcome(entry.uid, entry.generation, reason, detail, repaired);
    if (entry.current && !outcome.equals(entry.told)) {
      entry.told = outcome;
      publish(entry.key, outcome);
    }
  }

  private boolean take(Stored stored, boolean live) {
    Key key = stored.key();
    Map<String, Entry> grants = workspaces.computeIfAbsent(key.workspace(), id -> new HashMap<>());
    Entry old = grants.get(key.name());
    if (live
        && old != null
        && old.uid.equals(stored.uid())
        && old.generation == stored.generation()) {
      return false;
    }
    Entry next = grants.compute(key.name(), (name, before) -> live ? check(stored) : null);
    if (grants.isEmpty()) {
      workspaces.remove(key.workspace());
    }
    if (old != null) {
      old.current = false;
      publish(key, null);
    }
    return old != null || next != null;
  }

  private static @Nullable Entry check(Stored stored) {
    try {
      return new Entry(stored, stored.as(GuestIdentityGrant.class));
    } catch (StatusException | UndecodableException reportedByTheGrantController) {
      return null;
    }
  }

  private void publish(Key key, @Nullable GrantOutcome outcome) {
    bus.publish(GrantEvent.TOPIC, new GrantEvent(key.workspace(), key.name(), outcome));
  }
}
