package testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Context;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import runtime.Clock;
import util.Contexts;

/** A clock that moves only when a test moves it. Safe from any thread. */
public final class TestClock implements Clock {
  /** Where every test clock starts. */
  public static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  private record Timer(Instant due, Runnable fire) {}

  private final List<Timer> timers = new ArrayList<>();
  private volatile Instant now = START;

  @Override
  public Instant now() {
    return now;
  }

  @Override
  public synchronized Cancellable after(Context context, Duration delay, Runnable task) {
    AtomicBoolean cancelled = new AtomicBoolean();
    Runnable unlessCancelled =
        () -> {
          if (!cancelled.get()) {
            task.run();
          }
        };
    Timer timer = new Timer(now.plus(delay), () -> Contexts.later(context, unlessCancelled));
    timers.add(timer);
    return () -> {
      cancelled.set(true);
      remove(timer);
    };
  }

  /** How long each timer that is set has left, shortest first. A run in flight has a deadline. */
  public synchronized List<Duration> timers() {
    return timers.stream().map(timer -> Duration.between(now, timer.due())).sorted().toList();
  }

  /** Moves on in one step, and fires what is then due without waiting for it to run. */
  public synchronized void advance(Duration time) {
    now = now.plus(time);
    List<Timer> due =
        timers.stream()
            .filter(timer -> !timer.due().isAfter(now))
            .sorted(Comparator.comparing(Timer::due))
            .toList();
    timers.removeAll(Set.copyOf(due));
    due.forEach(timer -> timer.fire().run());
  }

  /** Waits until a timer has exactly this long left, then moves on to it. */
  public void skip(Duration delay) {
    World.eventually(() -> assertThat(timers()).as("the timers").contains(delay));
    advance(delay);
  }

  /** Moves from timer to timer until a condition holds. */
  public void advanceUntil(BooleanSupplier condition) {
    World.eventually(
        () -> {
          if (!condition.getAsBoolean()) {
            timers().stream().findFirst().ifPresent(this::advance);
            throw new AssertionError("the condition does not hold yet");
          }
        });
  }

  private synchronized void remove(Timer timer) {
    timers.remove(timer);
  }
}
