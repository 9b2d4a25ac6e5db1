package runtime.engine;

import static java.util.Objects.requireNonNull;

import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the bytes of the large objects that one controller's runs work on at once. A run makes
 * several copies of an object, as it reads, decodes and writes it. Confined to the event loop.
 */
final class RunMemory {
  /** Objects up to this size are bounded well enough by the number of workers. */
  static final int SMALL = 32 << 10;

  /** The most that one run may read from the server. */
  static final long PER_RUN = Runtime.getRuntime().maxMemory() / 8;

  private final Queue<Hold> waiting = new ArrayDeque<>();
  private long free = Runtime.getRuntime().maxMemory() / 128;

  /** One run's share. */
  final class Hold {
    private @Nullable UniEmitter<? super Void> waiter;
    private long wanted;
    private long held;
    private boolean over;

    /** Only a run's first request waits, so that two runs never wait for each other. */
    Uni<Void> take(long bytes) {
      return Uni.createFrom()
          .emitter(
              emitter -> {
                wanted += bytes;
                if (held == 0 && waiter == null && wanted > SMALL) {
                  waiter = emitter;
                  waiting.add(this);
                  serve();
                } else {
                  charge();
                  emitter.complete(null);
                }
              });
    }

    void release() {
      over = true;
      free += held;
      held = 0;
      serve();
    }

    private void charge() {
      if (!over && wanted > SMALL) {
        free -= wanted - held;
        held = wanted;
      }
    }
  }

  Hold newHold() {
    return new Hold();
  }

  private void serve() {
    while (free > 0 && !waiting.isEmpty()) {
      Hold next = waiting.remove();
      next.charge();
      requireNonNull(next.waiter).complete(null);
    }
  }
}
