package ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;

/**
 * A seeded clock and event queue. Every delay in a simulated history is drawn from it, so a few
 * thousand histories try more orders of events than a real control plane shows in a day.
 */
final class Simulation {
  /** Who an event happens to. It can be paused, and it can end. */
  static class Process {
    final List<Runnable> backlog = new ArrayList<>();
    boolean paused;
    boolean ended;
  }

  /** Delivers in the order of sending, whatever the delays. */
  final class Channel {
    private final Process receiver;
    private long last;

    Channel(Process receiver) {
      this.receiver = receiver;
    }

    void send(long millis, Runnable task) {
      last = Math.max(last, clock + millis);
      after(last - clock, receiver, task);
    }
  }

  private record Event(long at, long order, Process process, Runnable task) {}

  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  final Random random;
  final Process world = new Process();

  private final Queue<Event> events =
      new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::order));
  private final List<String> trace = new ArrayList<>();
  private long clock;
  private long order;
  private Duration skipped = Duration.ZERO;

  Simulation(long seed) {
    random = new Random(seed);
  }

  long millis() {
    return clock;
  }

  Instant now() {
    return START.plusMillis(clock).plus(skipped);
  }

  /** Sets the wall clock forward. No timer fires for that. */
  void skip(Duration time) {
    skipped = skipped.plus(time);
  }

  void after(long millis, Process process, Runnable task) {
    events.add(new Event(clock + millis, order++, process, task));
  }

  void run(long millis) {
    long end = clock + millis;
    for (int steps = 0; !events.isEmpty() && events.peek().at() <= end; steps++) {
      assertThat(steps < 2_000_000).as("things come to rest").isTrue();
      Event event = events.poll();
      clock = event.at();
      if (event.process().paused) {
        event.process().backlog.add(event.task());
      } else if (!event.process().ended) {
        event.task().run();
      }
    }
    clock = end;
  }

  void resume(Process process) {
    process.paused = false;
    List<Runnable> missed = List.copyOf(process.backlog);
    process.backlog.clear();
    missed.stream().filter(task -> !process.ended).forEach(Runnable::run);
  }

  boolean chance(int percent) {
    return random.nextInt(100) < percent;
  }

  <T> T oneOf(Collection<T> all) {
    return List.copyOf(all).get(random.nextInt(all.size()));
  }

  void log(String line) {
    trace.add("%8.3f %s".formatted(clock / 1000.0, line));
  }

  List<String> trace() {
    return trace;
  }
}
