package ledger;

import alloc.Wish;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import ledger.SimulatedServer.Lease;

/**
 * A lease's replica is left with a write that it cannot finish, and loses the workspace. The tenant
 * then takes its step back, while another requests the value. Chance alone rarely gets so far.
 */
final class HandOver {
  private HandOver() {}

  static void inMidStep(
      Storm storm, Simulation simulation, SimulatedServer server, List<SimulatedReplica> replicas) {
    List<Lease> granted =
        server.leases.values().stream().filter(lease -> lease.status().allocated()).toList();
    Lease lease = granted.isEmpty() ? null : simulation.oneOf(granted);
    SimulatedReplica owner =
        replicas.stream()
            .filter(replica -> lease != null && replica.held().contains(lease.holder().workspace()))
            .findAny()
            .orElse(null);
    if (owner == null) {
      return;
    }
    String value = lease.status().shown().value();
    int step = simulation.random.nextInt(4);
    simulation.log("hand-over " + step + " of " + lease);
    Runnable rival =
        () -> {
          String key = simulation.oneOf(Storm.WORKSPACES) + "/rival";
          Optional.ofNullable(server.leases.get(key)).ifPresent(server::delete);
          storm.create(key, "rival", Wish.ANY.exactly(value));
        };
    if (step == 3) {
      // The next owner's own write of the page hangs, so that it has the page as before the move.
      replicas.stream()
          .filter(other -> !other.equals(owner))
          .forEach(other -> other.link.slowWritesUntil = simulation.millis() + 3000);
      IntStream.range(0, 4).forEach(n -> storm.act());
      simulation.run(50);
    }
    Lease current = server.leases.get(lease.key());
    if (current == null) {
      return;
    } else if (step >= 2) {
      storm.edit(current, current.purpose(), storm.wishFor(lease.key()));
      for (int n = 0;
          n < 300 && server.leases.get(lease.key()).status().shown().value().equals(value);
          n++) {
        simulation.run(1);
      }
    }
    long until = simulation.millis() + (step == 3 ? 0 : 1000 + simulation.random.nextInt(2000));
    if (simulation.random.nextBoolean()) {
      owner.link.refuseWritesUntil = until;
    } else {
      owner.link.failWritesUntil = until;
    }
    if (step == 0) {
      server.delete(current);
    } else if (step == 1 && !server.leases.containsKey(lease.key() + "b")) {
      storm.create(lease.key() + "b", "b", storm.wishFor(lease.key()));
    }
    simulation.run(100);
    storm.hold(owner, Set.of());
    if (step == 0) {
      storm.create(lease.key(), lease.purpose(), lease.wish());
    } else if (step == 1) {
      server.delete(server.leases.get(lease.key() + "b"));
    } else {
      storm.edit(
          server.leases.get(lease.key()),
          lease.purpose(),
          step == 2 ? Wish.ANY.exactly(value) : Wish.ANY);
    }
    storm.distribute();
    simulation.run(300);
    rival.run();
    simulation.run(simulation.random.nextInt(5000));
  }
}
