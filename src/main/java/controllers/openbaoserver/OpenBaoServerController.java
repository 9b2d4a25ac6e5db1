package controllers.openbaoserver;

import controllers.Wiring;

/** Reconciles OpenBaoServer objects. */
public final class OpenBaoServerController {
  private OpenBaoServerController() {}

  public static void install(Wiring wiring) {}
}
