package controllers.guestidentitygrant;

import controllers.Wiring;

/** Reconciles GuestIdentityGrant objects. */
public final class GuestIdentityGrantController {
  private GuestIdentityGrantController() {}

  public static void install(Wiring wiring) {}
}
