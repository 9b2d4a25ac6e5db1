package controllers.cluster;

import controllers.Wiring;

/** Reconciles Cluster objects. */
public final class ClusterController {
  private ClusterController() {}

  public static void install(Wiring wiring) {}
}
