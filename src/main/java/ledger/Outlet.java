package ledger;

import alloc.LeaseKind;
import bus.Change;
import bus.transport.Bus;
import bus.transport.BusLeases;
import bus.transport.Holdings;
import bus.transport.ObjectLeases;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Where what the allocator says unasked goes. */
interface Outlet {
  void publish(Change change);

  void publish(ObjectLeases.WakeUps wakeUps);

  void publish(Holdings.Ended ended);

  void log(Level level, String message);

  /** Logs a grant, move or release, under a logger of their own. */
  void chronicle(String message);

  static Outlet of(LeaseKind kind, Bus bus) {
    Logger log = LoggerFactory.getLogger(LeaseService.class);
    Logger grants = LoggerFactory.getLogger(Chronicle.class);
    return new Outlet() {
      @Override
      public void chronicle(String message) {
        grants.info("{}", message);
      }

      @Override
      public void publish(Change change) {
        bus.publish(BusLeases.changesOf(kind), change);
      }

      @Override
      public void publish(ObjectLeases.WakeUps wakeUps) {
        bus.publish(ObjectLeases.wakeUpsOf(kind), wakeUps);
      }

      @Override
      public void publish(Holdings.Ended ended) {
        bus.publish(Holdings.ENDED, ended);
      }

      @Override
      public void log(Level level, String message) {
        log.atLevel(level).log("{}", message);
      }
    };
  }
}
