package verticles;

import alloc.LeaseKind;
import controllers.Wiring;
import controllers.childapplication.ChildApplicationController;
import controllers.cluster.ClusterController;
import controllers.guestidentitygrant.GuestIdentityGrantController;
import controllers.hostprocess.HostProcessController;
import controllers.lease.LeaseController;
import controllers.openbaoserver.OpenBaoServerController;
import controllers.poolview.PoolViewController;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import ledger.LeaseService;
import replicas.Ownership;
import settings.Settings;
import settings.Settings.BuiltIn;

/** Connects each name under {@code controllers} in the config to its code. */
final class BuiltIns {
  private BuiltIns() {}

  /** The allocator of each kind of lease that the enabled controllers need. */
  static List<LeaseService.Setup> leaseServices(Wiring wiring) {
    Settings settings = wiring.settings();
    List<LeaseService.Setup> services = new ArrayList<>();
    if (settings.runs(BuiltIn.SUBNETLEASE)) {
      Ownership ownership = wiring.ownershipOf(BuiltIn.SUBNETLEASE.controllerName());
      services.add(
          new LeaseService.Setup(
              LeaseKind.SUBNET, settings, wiring.kube(), wiring.bus(), ownership, true));
    }
    if (Stream.of(BuiltIn.PORTLEASE, BuiltIn.CLUSTER, BuiltIn.OPENBAOSERVER)
        .anyMatch(settings::runs)) {
      services.add(
          new LeaseService.Setup(
              LeaseKind.PORT,
              settings,
              wiring.kube(),
              wiring.bus(),
              wiring.host(),
              settings.runs(BuiltIn.PORTLEASE)));
    }
    services.forEach(LeaseService.Setup::declareInterest);
    return services;
  }

  static void install(BuiltIn controller, Wiring wiring) {
    switch (controller) {
      case SUBNETLEASE -> {
        LeaseController.install(LeaseKind.SUBNET, wiring);
        PoolViewController.install(wiring, false);
      }
      case PORTLEASE -> {
        LeaseController.install(LeaseKind.PORT, wiring);
        if (!wiring.settings().runs(BuiltIn.SUBNETLEASE)) {
          PoolViewController.install(wiring, true);
        }
      }
      case CLUSTER -> ClusterController.install(wiring);
      case CHILDAPPLICATION -> ChildApplicationController.install(wiring);
      case HOSTPROCESS -> HostProcessController.install(wiring);
      case OPENBAOSERVER -> OpenBaoServerController.install(wiring);
      case GUESTIDENTITYGRANT -> GuestIdentityGrantController.install(wiring);
    }
  }
}
