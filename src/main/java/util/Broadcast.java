package util;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.subscription.MultiEmitter;
import io.vertx.core.Context;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Hands items to any number of subscribers, each on the context that it subscribed from. All but
 * {@link #stream} is confined to the owner's context.
 */
public final class Broadcast<T> {
  private record Subscriber<T>(
      Context context, MultiEmitter<? super T> emitter, Predicate<T> wanted) {
    void send(T item) {
      if (wanted.test(item)) {
        Contexts.later(context, () -> emitter.emit(item));
      }
    }
  }

  private final Context owner;
  private final Supplier<List<T>> replay;
  private final List<Subscriber<T>> subscribers = new ArrayList<>();

  /** Each subscriber first gets what {@code replay} returns, called on the owner's context. */
  public Broadcast(Context owner, Supplier<List<T>> replay) {
    this.owner = owner;
    this.replay = replay;
  }

  public Multi<T> stream() {
    return stream(item -> true);
  }

  /** Tests each item on the owner's context, so that one which is not wanted wakes no thread. */
  public Multi<T> stream(Predicate<T> wanted) {
    return Multi.createFrom()
        .emitter(
            emitter -> {
              Subscriber<T> subscriber =
                  new Subscriber<>(owner.owner().getOrCreateContext(), emitter, wanted);
              Contexts.later(
                  owner,
                  () -> {
                    replay.get().forEach(subscriber::send);
                    subscribers.add(subscriber);
                  });
              emitter.onTermination(
                  () -> Contexts.later(owner, () -> subscribers.remove(subscriber)));
            });
  }

  public void send(T item) {
    subscribers.forEach(subscriber -> subscriber.send(item));
  }
}
