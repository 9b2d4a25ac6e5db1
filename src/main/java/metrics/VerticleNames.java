package metrics;

import io.vertx.core.Context;
import io.vertx.core.internal.ContextInternal;
import io.vertx.core.internal.deployment.DeploymentContext;

/** Names the verticle that a context belongs to, for the picture of the event bus. */
final class VerticleNames {
  private static final Object CONTROLLER = new Object();

  private VerticleNames() {}

  /** All controllers are of one class, so each leaves its name on its context. */
  static void nameAsController(Context context, String name) {
    context.put(CONTROLLER, name);
  }

  /** Identifies the caller. There are as many answers as controllers and verticle classes. */
  static String current() {
    ContextInternal context = ContextInternal.current();
    DeploymentContext deployed = context == null ? null : context.deployment();
    if (context == null || deployed == null) {
      return "application";
    }
    String controller = context.get(CONTROLLER);
    return controller == null ? deployed.deployment().identifier() : controller;
  }

  /** Shortens {@code java:ledger.AllocatorVerticle} to {@code Allocator}. */
  static String label(String identifier) {
    return identifier.startsWith("java:")
        ? identifier.replaceAll("^java:([\\w.]*\\.)?|\\$.*|(?<=\\w)Verticle$", "")
        : identifier;
  }
}
