package controllers.childapplication;

import controllers.Wiring;

/** Reconciles ChildApplication objects. */
public final class ChildApplicationController {
  private ChildApplicationController() {}

  public static void install(Wiring wiring) {}
}
