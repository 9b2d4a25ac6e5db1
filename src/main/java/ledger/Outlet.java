package ledger;

import bus.BusLeases;

import alloc.LeaseKind;
import bus.Bus;
import bus.Change;
import bus.Leases;
import bus.ObjectLeases;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Where what the allocator says unasked goes. */
interface Outlet {
  void publish(Change change);

  void publish(ObjectLeases.WakeUps wakeUps);

  void log(Level level, String message);

  static Outlet of(LeaseKind kind, Bus bus) {
    Logger log = LoggerFactory.getLogger(Desk.class);
    return new Outlet() {
      @Override
      public void publish(Change change) {
        bus.publish(BusLeases.changesOf(kind), change);
      }

      @Override
      public void publish(ObjectLeases.WakeUps wakeUps) {
        bus.publish(ObjectLeases.wakeUpsOf(kind), wakeUps);
      }

      @Override
      public void log(Level level, String message) {
        log.atLevel(level).log("{}", message);
      }
    };
  }
}
