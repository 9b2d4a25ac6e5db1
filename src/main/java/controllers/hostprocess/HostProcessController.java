package controllers.hostprocess;

import controllers.Wiring;

/** Reconciles HostProcess objects. */
public final class HostProcessController {
  private HostProcessController() {}

  public static void install(Wiring wiring) {}
}
