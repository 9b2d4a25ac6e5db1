package runtime;

import bus.Caller;
import io.vertx.core.Context;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryContext;
import io.vertx.core.internal.ContextInternal;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** An outbound interceptor that marks each event-bus message that a reconcile sends. */
public final class CallerLabels implements Handler<DeliveryContext<Object>> {
  private record Attached(Supplier<Caller.Reconcile> caller) {}

  static void attach(ContextInternal runContext, Supplier<Caller.Reconcile> caller) {
    runContext
        .getLocal(ContextInternal.LOCAL_MAP, ConcurrentHashMap::new)
        .put(Attached.class, new Attached(caller));
  }

  @Override
  public void handle(DeliveryContext<Object> delivery) {
    Context context = Vertx.currentContext();
    Map<Object, Object> locals =
        context == null ? null : context.getLocal(ContextInternal.LOCAL_MAP);
    if (locals != null && locals.get(Attached.class) instanceof Attached attached) {
      attached.caller().get().writeTo(delivery.message().headers());
    }
    delivery.next();
  }
}
