package runtime;

import bus.Caller;
import io.vertx.core.Context;
import io.vertx.core.Handler;
import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryContext;
import io.vertx.core.eventbus.impl.MessageImpl;
import io.vertx.core.internal.ContextInternal;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** An outbound interceptor that marks each event-bus message that a reconcile sends. */
public final class CallerLabels implements Handler<DeliveryContext<Object>> {
  private record Attached(Supplier<Caller.Reconcile> caller) {}

  /** A message starts out with its sender's own headers, which other senders may be sharing. */
  private static final VarHandle HEADERS = headersField();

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
      MultiMap headers = MultiMap.caseInsensitiveMultiMap().addAll(delivery.message().headers());
      attached.caller().get().writeTo(headers);
      HEADERS.set((MessageImpl<?, ?>) delivery.message(), headers);
    }
    delivery.next();
  }

  private static VarHandle headersField() {
    try {
      return MethodHandles.privateLookupIn(MessageImpl.class, MethodHandles.lookup())
          .findVarHandle(MessageImpl.class, "headers", MultiMap.class);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Tenure needs Vert.x 5 on the class path", e);
    }
  }
}
