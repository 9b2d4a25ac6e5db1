package metrics;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Context;
import io.vertx.core.Vertx;
import util.VertxInternals;

/** Names the verticle that a context belongs to, for the picture of the event bus. */
public final class VerticleNames {
  private static final Object CONTROLLER = new Object();

  private VerticleNames() {}

  /** All controllers are of one class, so each leaves its name on its context. */
  static void nameAsController(Context context, String name) {
    context.put(CONTROLLER, name);
  }

  /** Names a context for a verticle that is deployed inside another class. */
  public static void name(Context context, Class<?> verticle) {
    context.put(CONTROLLER, "java:" + verticle.getName());
  }

  /** Identifies the caller. There are as many answers as controllers and verticle classes. */
  static String current() {
    Context context = Vertx.currentContext();
    String controller = context == null ? "application" : context.get(CONTROLLER);
    return controller != null
        ? controller
        : VertxInternals.verticleOf(requireNonNull(context)).orElse("application");
  }

  /** Shortens {@code java:app.Shop$OrdersVerticle} to {@code Orders}; a lambda is its class's. */
  static String label(String identifier) {
    return identifier.startsWith("java:")
        ? identifier.replaceAll("\\$[$\\d].*", "").replaceAll("^.*[:.$]|(?<=\\w)Verticle$", "")
        : identifier;
  }
}
