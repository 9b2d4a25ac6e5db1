package util;

import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A task that is repeated until it succeeds, with longer pauses after each failure. One attempt
 * runs at a time, and requests that come meanwhile lead to one more. Confined to one context, on
 * which the task must answer.
 */
public final class Retrying implements Cancellable {
  /** Told of each failed attempt, and how many have failed in a row. */
  @FunctionalInterface
  public interface Listener {
    void failed(Throwable failure, int inARow);
  }

  private final BiFunction<Duration, Runnable, Cancellable> timers;
  private final IntFunction<Duration> pause;
  private final Supplier<Uni<?>> task;
  private final Listener listener;
  private @Nullable Cancellable attempt;
  private Cancellable timer = () -> {};
  private int failures;
  private boolean busy;
  private boolean again;
  private boolean cancelled;

  /** {@code pause} gives the delay after so many failures in a row. */
  public Retrying(
      Vertx vertx, IntFunction<Duration> pause, Supplier<Uni<?>> task, Listener listener) {
    this(
        (delay, step) -> {
          long id = vertx.setTimer(Math.max(1, delay.toMillis()), fired -> step.run());
          return () -> vertx.cancelTimer(id);
        },
        pause,
        task,
        listener);
  }

  /** The same on any timers, which run a step after a delay. */
  public Retrying(
      BiFunction<Duration, Runnable, Cancellable> timers,
      IntFunction<Duration> pause,
      Supplier<Uni<?>> task,
      Listener listener) {
    this.timers = timers;
    this.pause = pause;
    this.task = task;
    this.listener = listener;
  }

  /** Makes sure that an attempt starts from now on. It does not cut a failure's pause short. */
  public void request() {
    again = true;
    if (!busy) {
      timer.cancel();
      run();
    }
  }

  /** Asks for an attempt after a delay, in place of an earlier such request. */
  public void requestAfter(Duration delay) {
    if (!cancelled && !again) {
      timer.cancel();
      timer = timers.apply(delay, this::request);
    }
  }

  /** Stops the attempt under way, and starts no other. */
  @Override
  public void cancel() {
    cancelled = true;
    timer.cancel();
    if (attempt != null) {
      attempt.cancel();
    }
  }

  private void run() {
    if (!cancelled) {
      busy = true;
      again = false;
      attempt = Uni.createFrom().deferred(task::get).subscribe().with(any -> done(), this::failed);
    }
  }

  private void done() {
    failures = 0;
    busy = again;
    if (again) {
      runAfter(Duration.ZERO);
    }
  }

  private void failed(Throwable failure) {
    again = true;
    runAfter(pause.apply(++failures));
    listener.failed(failure, failures);
  }

  private void runAfter(Duration delay) {
    timer.cancel();
    timer = timers.apply(delay, this::run);
  }
}
