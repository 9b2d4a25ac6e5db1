package metrics;

import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Who sends to one event-bus address, who listens, and what waits there. Safe from any thread. */
public final class AddressMeters {
  /** Rates and means cover this many ticks of a second. */
  private static final int WINDOW = 10;

  /**
   * An address at one moment.
   *
   * @param backlog requests that await their reply, and published messages not yet handled
   * @param replySeconds the recent mean, or null if nothing was answered lately
   * @param failures requests that were refused as too many, timed out or found no consumer
   */
  public record Flow(
      String address,
      List<String> senders,
      List<String> consumers,
      long messages,
      double perSecond,
      long backlog,
      @Nullable Double replySeconds,
      long failures) {}

  private record Totals(long at, long messages, long replies, long replyNanos) {}

  private record Listener(String verticle, BooleanSupplier registered, AtomicLong handled) {}

  private final String address;
  private final Set<String> senders = new HashSet<>();
  private final List<Listener> listeners = new ArrayList<>();
  private final Deque<Totals> recent = new ArrayDeque<>();
  private @Nullable Registrar registrar;
  private @Nullable Timer replyTime;
  private long requests;
  private long published;
  private long replies;
  private long replyNanos;
  private long failures;
  private long refusals;

  AddressMeters(String address) {
    this.address = address;
    tick();
  }

  /** Counts a request from the calling verticle, unless as many as the limit await their reply. */
  public synchronized boolean admit(int limit) {
    if (requests - replies >= limit) {
      refusals++;
      return false;
    }
    requests++;
    senders.add(VerticleNames.current());
    return true;
  }

  /** An admitted request has its reply, or has failed. */
  public synchronized void answered(long nanos, boolean failed) {
    replies++;
    replyNanos += nanos;
    failures += failed ? 1 : 0;
    if (replyTime == null && registrar != null) {
      replyTime =
          registrar.timer(
              "tenure.eventbus.request",
              "Time from a request to its reply",
              Tags.of("address", address),
              Registrar.QUICK);
    }
    if (replyTime != null) {
      replyTime.record(nanos, TimeUnit.NANOSECONDS);
    }
  }

  public synchronized void published() {
    published++;
    senders.add(VerticleNames.current());
  }

  /** Adds the calling verticle as a consumer, which counts the published messages it handles. */
  public synchronized void consumedBy(BooleanSupplier registered, AtomicLong handled) {
    listeners.removeIf(AddressMeters::hasLeft);
    handled.set(published);
    listeners.add(new Listener(VerticleNames.current(), registered, handled));
  }

  void exportTo(Registrar next) {
    synchronized (this) {
      registrar = next;
      replyTime = null;
    }
    Tags tags = Tags.of("address", address);
    next.gauge("tenure.eventbus.backlog", "Messages not yet handled", tags, this::backlog);
    next.counter("tenure.eventbus.refused", "Requests refused as too many", tags, this::refusals);
  }

  synchronized void tick() {
    listeners.removeIf(AddressMeters::hasLeft);
    recent.addLast(new Totals(System.nanoTime(), requests + published, replies, replyNanos));
    if (recent.size() > WINDOW) {
      recent.removeFirst();
    }
  }

  synchronized Flow flow() {
    Totals then = recent.getFirst();
    long messages = requests + published;
    long answered = replies - then.replies();
    long backlog = backlog();
    return new Flow(
        address,
        labels(senders.stream()),
        labels(listeners.stream().map(Listener::verticle)),
        messages,
        (messages - then.messages()) / Math.max(1, (System.nanoTime() - then.at()) / 1e9),
        backlog,
        answered == 0 ? null : (replyNanos - then.replyNanos()) / 1e9 / answered,
        failures + refusals);
  }

  private synchronized long backlog() {
    listeners.removeIf(AddressMeters::hasLeft);
    return requests
        - replies
        + listeners.stream().mapToLong(each -> Math.max(0, published - each.handled().get())).sum();
  }

  private synchronized long refusals() {
    return refusals;
  }

  private static boolean hasLeft(Listener listener) {
    return !listener.registered().getAsBoolean();
  }

  private static List<String> labels(Stream<String> verticles) {
    return verticles.map(VerticleNames::label).distinct().sorted().toList();
  }
}
