package kube.watch;

import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import kube.client.ApiClient;
import kube.client.Problems;
import metrics.Meters;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.Contexts;

/** What all reflectors of one Tenure share, and the way to reach each. They run on one context. */
public final class Watches {
  private static final Logger LOG = LoggerFactory.getLogger(Watches.class);

  private final Context context;
  private final ApiClient api;
  private final Problems problems;
  private final Meters meters;
  private final Duration watchTime;
  private final Function<Boolean, Duration> refusalGrace;
  private final List<ShardedReflector> mirrors = new CopyOnWriteArrayList<>();
  private volatile boolean closed;

  public Watches(
      Context context,
      ApiClient api,
      Problems problems,
      Meters meters,
      Duration watchTime,
      Function<Boolean, Duration> refusalGrace) {
    this.context = context;
    this.api = api;
    this.problems = problems;
    this.meters = meters;
    this.watchTime = watchTime;
    this.refusalGrace = refusalGrace;
  }

  /** Makes every watch list again and trust nothing that it has seen. Call from any thread. */
  public void rewound(String why) {
    LOG.warn("The server may have been restored, so everything is read again: {}", why);
    Contexts.later(context, () -> mirrors.forEach(each -> each.forEach(Reflector::startOver)));
  }

  void register(ShardedReflector mirror) {
    mirrors.add(mirror);
  }

  /** A kind, as {@code plural.group}, may now be served where it was not. */
  public void served(String kind) {
    mirrorsOf(kind).forEach(each -> each.forEach(Reflector::retryIfMissing));
  }

  public void forEachReflector(String kind, String root, Consumer<Reflector> action) {
    mirrorsOf(kind).flatMap(each -> Stream.ofNullable(each.byRoot().get(root))).forEach(action);
  }

  private Stream<ShardedReflector> mirrorsOf(String kind) {
    return mirrors.stream().filter(each -> each.kind().equals(kind));
  }

  public void close() {
    closed = true;
    mirrors.forEach(each -> each.forEach(Reflector::stop));
  }

  /** How long a 403 must last to be believed, before and after a kind has first been listed. */
  Duration refusalGrace(boolean listedBefore) {
    return refusalGrace.apply(listedBefore);
  }

  public boolean closed() {
    return closed;
  }

  Vertx vertx() {
    return context.owner();
  }

  ApiClient api() {
    return api;
  }

  Problems problems() {
    return problems;
  }

  public Meters meters() {
    return meters;
  }

  Duration watchTime() {
    return watchTime;
  }
}
