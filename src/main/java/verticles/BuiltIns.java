package verticles;

import controllers.Wiring;
import settings.Settings.BuiltIn;

/** Connects each name under {@code controllers} in the config to its code. */
final class BuiltIns {
  private BuiltIns() {}

  static void install(BuiltIn controller, Wiring wiring) {
    switch (controller) {
      case SUBNETLEASE, PORTLEASE -> {}
      case CLUSTER -> controllers.cluster.ClusterController.install(wiring);
      case CHILDAPPLICATION ->
          controllers.childapplication.ChildApplicationController.install(wiring);
      case HOSTPROCESS -> controllers.hostprocess.HostProcessController.install(wiring);
      case OPENBAOSERVER -> controllers.openbaoserver.OpenBaoServerController.install(wiring);
      case GUESTIDENTITYGRANT ->
          controllers.guestidentitygrant.GuestIdentityGrantController.install(wiring);
    }
  }
}
