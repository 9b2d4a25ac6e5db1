package ledger;

import alloc.LeaseKind;
import bus.Change;
import bus.transport.Bus;
import bus.transport.BusLeases;
import bus.transport.ObjectLeases;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Where what the allocator says unasked goes. */
interface Outlet {
  void publish(Change change);

  void publish(ObjectLeases.WakeUps wakeUps);

  void log(Level level, String message);

  static Outlet of(LeaseKind kind, Bus bus) {
    Logger log = LoggerFactory.getLogger(LeaseService.class);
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
