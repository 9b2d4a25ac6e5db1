package ledger;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKind;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.policy.LeaseDecision;
import alloc.policy.LeaseRequest;
import bus.Change;
import bus.transport.BusLeases;
import bus.transport.ObjectLeases.WakeUp;
import bus.transport.ObjectLeases.WakeUps;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Publishes what the allocator has to say unasked: changes for everyone, wake-ups for leases. */
final class ChangePublisher {
  private final LeaseKind kind;
  private final Outlet outlet;
  private final Timers timers;

  /** The last word for each uid, until the allocator's present step has ended. */
  private final Map<String, WakeUp> unsent = new LinkedHashMap<>();

  ChangePublisher(Surroundings around) {
    kind = around.kind();
    outlet = around.outlet();
    timers = around.timers();
  }

  /** A grant began or ceased to count. */
  void changed(LeaseRecord grant, boolean freed) {
    outlet.publish(new Change(BusLeases.grantOf(kind, grant), freed));
    if (grant.holder() != null) {
      wake(grant.holder());
    }
  }

  /** Has a lease ask again. */
  void wake(Holder holder) {
    send(new WakeUp(holder, null, null));
  }

  /** Gives a lease that was waiting or committing its new answer. */
  void answered(LeaseRequest request, LeaseDecision answer) {
    send(new WakeUp(requireNonNull(request.holder()), request, answer));
  }

  private void send(WakeUp wakeUp) {
    if (unsent.isEmpty()) {
      timers.after(
          Duration.ZERO,
          () -> {
            outlet.publish(new WakeUps(List.copyOf(unsent.values())));
            unsent.clear();
          });
    }
    unsent.put(wakeUp.holder().uid(), wakeUp);
  }
}
