package runtime;

import io.smallrye.mutiny.Uni;

/** Brings one object's world in line with it. */
@FunctionalInterface
public interface Reconciler<T> {
  /**
   * Called on the controller's event loop with the caller's own copy of the object, and never twice
   * at once for one key. It must not block.
   */
  Uni<? extends Outcome> reconcile(T object, Request request);
}
