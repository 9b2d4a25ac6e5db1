package metrics;

import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import metrics.history.Latencies;
import metrics.history.Window;
import org.jspecify.annotations.Nullable;

/** Who sends to one event-bus address, who listens, and what waits there. Safe from any thread. */
public final class AddressMeters {
  /** The most senders, and the most consumers, that are named. */
  private static final int MAX_NAMES = 16;

  /**
   * An address over the last five minutes.
   *
   * @param own whether it is one of this Tenure's
   * @param backlog the requests that await their reply now, and other messages not yet handled
   * @param failures refused as too many, failed by their consumer, timed out or without a consumer
   * @param trend the messages in each slice of time, oldest first
   */
  public record Flow(
      String address,
      boolean own,
      SortedSet<String> senders,
      SortedSet<String> consumers,
      long messages,
      double perSecond,
      long backlog,
      long peakBacklog,
      long failures,
      Latencies replies,
      List<Long> trend) {
    /** The same address on two replicas. Each has its own queue, so the peak is the higher one. */
    public Flow plus(Flow other) {
      return new Flow(
          address,
          own,
          labels(Stream.concat(senders.stream(), other.senders.stream())),
          labels(Stream.concat(consumers.stream(), other.consumers.stream())),
          messages + other.messages,
          perSecond + other.perSecond,
          backlog + other.backlog,
          Math.max(peakBacklog, other.peakBacklog),
          failures + other.failures,
          replies.plus(other.replies),
          Window.merge(trend, other.trend, Long::sum));
    }
  }

  private static final class Slice {
    final Latencies replies = new Latencies();
    long messages;
    long failures;
    long peak;
  }

  private final String address;
  private final boolean own;
  private final Set<String> senders = new HashSet<>();
  private final Set<String> consumers = new HashSet<>();
  private final Window<Slice> window;
  private @Nullable Registrar registrar;
  private @Nullable Timer replyTime;
  private long awaited;
  private long undelivered;
  private int listeners;
  private long refusals;

  AddressMeters(String address, boolean own, InstantSource clock) {
    this.address = address;
    this.own = own;
    window = new Window<>(clock, Window.SLICE_SECONDS, Slice::new);
  }

  /** Counts a request from the calling verticle, unless as many as the limit await their reply. */
  public synchronized boolean admit(int limit) {
    if (awaited >= limit) {
      refusals++;
      window.current().failures++;
      return false;
    }
    awaited++;
    count();
    return true;
  }

  /** An admitted request has its reply, or has failed. */
  public synchronized void answered(long nanos, boolean failed) {
    awaited--;
    if (failed) {
      window.current().failures++;
    } else {
      window.current().replies.add(nanos);
    }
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

  /** The calling verticle is about to publish to every listener. */
  public synchronized void publishing() {
    undelivered += listeners;
    count();
  }

  /** The calling verticle is about to send, and wants no reply. */
  synchronized void sending() {
    if (listeners == 0) {
      window.current().failures++;
    } else {
      undelivered++;
    }
    count();
  }

  /** The calling verticle sends a message whose way cannot be followed. */
  synchronized void count() {
    name(senders);
    Slice now = window.current();
    now.messages++;
    now.peak = Math.max(now.peak, backlog());
  }

  /** A message that wants no reply has reached a consumer. */
  public synchronized void delivered() {
    undelivered = Math.max(0, undelivered - 1);
  }

  /** Names the calling verticle as a consumer. */
  public synchronized void consuming() {
    name(consumers);
  }

  /** So many consumers listen now. One that has left took its messages along, so none is owed. */
  public synchronized void listeners(int count) {
    undelivered = count < listeners ? 0 : undelivered;
    listeners = count;
    if (count == 0) {
      consumers.clear();
    }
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

  /** Carries a backlog that stands still into the present slice. */
  synchronized void tick() {
    if (backlog() > 0) {
      Slice now = window.current();
      now.peak = Math.max(now.peak, backlog());
    }
  }

  /** The messages of the last five minutes. */
  synchronized long messages() {
    return window.slices().stream().mapToLong(slice -> slice.messages).sum();
  }

  synchronized long backlog() {
    return awaited + undelivered;
  }

  /** {@code seconds} is how much of the window has been watched. */
  synchronized Flow flow(double seconds) {
    List<Slice> slices = window.slices();
    long messages = messages();
    return new Flow(
        address,
        own,
        labels(senders.stream()),
        labels(consumers.stream()),
        messages,
        messages / seconds,
        backlog(),
        slices.stream().mapToLong(slice -> slice.peak).reduce(backlog(), Math::max),
        slices.stream().mapToLong(slice -> slice.failures).sum(),
        slices.stream().map(slice -> slice.replies).reduce(new Latencies(), Latencies::plus),
        slices.stream().map(slice -> slice.messages).toList());
  }

  private synchronized long refusals() {
    return refusals;
  }

  private static void name(Set<String> verticles) {
    if (verticles.size() < MAX_NAMES) {
      verticles.add(VerticleNames.current());
    }
  }

  private static SortedSet<String> labels(Stream<String> verticles) {
    return verticles.map(VerticleNames::label).collect(Collectors.toCollection(TreeSet::new));
  }
}
