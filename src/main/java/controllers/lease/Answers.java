package controllers.lease;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKind;
import alloc.pages.Holder;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseRequest;
import bus.transport.ObjectLeases;
import bus.transport.ObjectLeases.Served;
import bus.transport.ObjectLeases.WakeUp;
import bus.transport.ObjectLeases.WakeUps;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kube.Key;

/**
 * Gets the allocator's answer to a lease. A grant comes with the wake-up that follows its commit,
 * so the run that shows it need not ask again. Confined to the controller's event loop.
 */
final class Answers {
  private final LeaseKind kind;
  private final ObjectLeases allocator;

  /** By uid, the grants that no run has shown yet. Any later wake-up replaces one. */
  private final Map<String, WakeUp> granted = new HashMap<>();

  Answers(LeaseKind kind, ObjectLeases allocator) {
    this.kind = kind;
    this.allocator = allocator;
  }

  Multi<WakeUps> wakeUps() {
    return allocator.wakeUps(kind);
  }

  /** Takes in wake-ups, and returns the keys to run. */
  List<Key> woken(WakeUps wakeUps) {
    List<Key> keys = new ArrayList<>();
    for (WakeUp wakeUp : wakeUps.all()) {
      Holder holder = wakeUp.holder();
      granted.compute(
          holder.uid(),
          (uid, old) -> wakeUp.answer() instanceof LeaseDecision.Granted ? wakeUp : null);
      keys.add(Key.of(holder.workspace(), holder.name()));
    }
    return keys;
  }

  /** The answer to a lease, which is {@code confirmed} if it was just read from the server. */
  Uni<Served> to(LeaseRequest request, boolean confirmed) {
    WakeUp known = granted.remove(request.holderId());
    return known != null && request.equals(known.request())
        ? Uni.createFrom().item(new Served(requireNonNull(known.answer()), true))
        : allocator.serve(kind, request, confirmed);
  }

  /** Frees what a lease held. */
  Uni<?> gone(String uid) {
    granted.remove(uid);
    return allocator.gone(kind, uid);
  }

  /** Call when workspaces change hands: another replica may answer for them from then on. */
  void forget() {
    granted.clear();
  }
}
