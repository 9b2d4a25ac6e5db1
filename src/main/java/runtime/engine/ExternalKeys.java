package runtime.engine;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Context;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import kube.Key;
import metrics.tracing.Traces;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.Contexts;

/**
 * Keys that reach a controller from outside. They are kept from registration until the controller
 * takes them, so a sender on any thread is never blocked and loses nothing.
 */
final class ExternalKeys {
  private static final Logger LOG = LoggerFactory.getLogger(ExternalKeys.class);

  /** A source of signals, each as the deferred mapping of it to keys. */
  record Forward(String cause, Multi<Supplier<Collection<Key>>> source) {}

  private record Signal(String cause, Supplier<Collection<Key>> keys, Executor trace) {}

  /** Signals taken in one turn of the event loop, so that a fast sender cannot hold it. */
  private static final int BATCH = 1024;

  private final String controller;
  private final List<Forward> forwards;
  private final Queue<Signal> waiting = new ConcurrentLinkedQueue<>();
  private final List<Cancellable> subscriptions = new CopyOnWriteArrayList<>();
  private final AtomicBoolean draining = new AtomicBoolean();
  private volatile @Nullable Runnable wake;

  ExternalKeys(String controller, List<Forward> forwards) {
    this.controller = controller;
    this.forwards = forwards;
    subscribe();
  }

  void add(String cause, Supplier<Collection<Key>> keys) {
    waiting.add(new Signal(cause, keys, Traces.sender()));
    wake();
  }

  private void wake() {
    Runnable attached = wake;
    if (attached != null && draining.compareAndSet(false, true)) {
      attached.run();
    }
  }

  /** Delivers what has waited, and all that follows, on the context. */
  void attach(Context context, BiConsumer<Key, String> queue) {
    subscribe();
    wake = () -> Contexts.later(context, () -> drain(queue));
    drain(queue);
  }

  void detach() {
    wake = null;
    subscriptions.forEach(Cancellable::cancel);
    subscriptions.clear();
  }

  private void subscribe() {
    if (subscriptions.isEmpty()) {
      for (Forward forward : forwards) {
        subscriptions.add(
            forward.source().subscribe().with(keys -> add(forward.cause(), keys), this::log));
      }
    }
  }

  private void drain(BiConsumer<Key, String> queue) {
    draining.set(false);
    for (int taken = 0; taken < BATCH; taken++) {
      Signal signal = wake == null ? null : waiting.poll();
      if (signal == null) {
        return;
      }
      Runnable queueing =
          () ->
              signal.keys().get().forEach(key -> guarded(() -> queue.accept(key, signal.cause())));
      signal.trace().execute(() -> guarded(queueing));
    }
    wake();
  }

  private void guarded(Runnable step) {
    Callbacks.run(step, this::log);
  }

  private void log(Throwable failure) {
    LOG.warn("Controller {}: a signal was not forwarded: {}", controller, failure.toString());
  }
}
