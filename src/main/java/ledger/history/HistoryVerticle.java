package ledger.history;

import static java.util.Objects.requireNonNull;

import alloc.pages.Holding;
import alloc.values.Block;
import bus.transport.Bus;
import bus.transport.Holdings;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.Message;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import kube.Kind;
import kube.workspaces.Kube;
import ledger.history.HistoryStore.Shelf;
import settings.HistorySettings;
import util.Contexts;
import util.Retrying;

/** Stores the holdings that end, a few seconds' worth at a time, and answers who held a value. */
public final class HistoryVerticle extends VerticleBase {
  /** How long a holding waits for others of its tenant, which then share one write. */
  private static final Duration LINGER = Duration.ofSeconds(3);

  private static final Duration PRUNE_INTERVAL = Duration.ofMinutes(30);
  private static final Duration STOP_PATIENCE = Duration.ofSeconds(2);
  private static final int PARALLEL_WRITES = 4;

  /** What one tenant has that is not stored yet. */
  private record Unsaved(List<Holding> holdings, List<Holding> perhapsStored) {
    Unsaved() {
      this(new ArrayList<>(), new ArrayList<>());
    }

    Stream<Holding> all() {
      return Stream.concat(holdings.stream(), perhapsStored.stream());
    }
  }

  private final Kube kube;
  private final Bus bus;
  private final HistoryStore store;
  private final Map<Shelf, Unsaved> waiting = new LinkedHashMap<>();
  private final Map<Shelf, Unsaved> saving = new LinkedHashMap<>();
  private final Retrying save;
  private final Retrying prune;
  private boolean lingering;

  public HistoryVerticle(Kube kube, Bus bus, HistorySettings settings) {
    this.kube = kube;
    this.bus = bus;
    store = new HistoryStore(kube.api(), kube.home(Kind.of(ConfigMap.class)), settings);
    save = kube.problems().retrying("cannot store the history of leases", this::saveAll);
    prune =
        kube.problems()
            .retrying("cannot prune the history of leases", () -> store.prune(Instant.now()));
  }

  @Override
  public Future<?> start() {
    bus.<Holdings.Ended>consume(Holdings.ENDED, message -> take(message.body()));
    bus.consume(Holdings.QUERIES, this::answer);
    Duration interval = Collections.min(List.of(PRUNE_INTERVAL, store.settings().retention()));
    vertx.setPeriodic(interval.toMillis(), timer -> prune.request());
    return Future.succeededFuture();
  }

  @Override
  public Future<?> stop() {
    prune.cancel();
    save.cancel();
    return Contexts.future(saveAll())
        .timeout(STOP_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
        .otherwiseEmpty();
  }

  private void take(Holdings.Ended ended) {
    Instant oldest = Instant.now().minus(store.settings().retention());
    for (Holding holding : ended.holdings()) {
      if (requireNonNull(holding.until()).isAfter(oldest)) {
        Unsaved unsaved = waiting.computeIfAbsent(Shelf.of(holding), shelf -> new Unsaved());
        keep(ended.again() ? unsaved.perhapsStored() : unsaved.holdings(), List.of(holding));
      }
    }
    if (!lingering && !waiting.isEmpty()) {
      lingering = true;
      vertx.setTimer(
          LINGER.toMillis(),
          timer -> {
            lingering = false;
            save.request();
          });
    }
  }

  /** While nothing can be stored, no more is kept than could be. */
  private void keep(List<Holding> list, List<Holding> more) {
    list.addAll(more);
    if (list.size() > 2 * store.settings().maxEntries() + Segment.MAX_LINES) {
      list.subList(0, list.size() - store.settings().maxEntries()).clear();
    }
  }

  private Uni<Void> saveAll() {
    waiting.forEach(
        (shelf, more) -> {
          Unsaved unsaved = saving.computeIfAbsent(shelf, same -> new Unsaved());
          keep(unsaved.holdings(), more.holdings());
          keep(unsaved.perhapsStored(), more.perhapsStored());
        });
    waiting.clear();
    return Multi.createFrom()
        .iterable(Map.copyOf(saving).entrySet())
        .onItem()
        .transformToUni(
            each ->
                store
                    .append(
                        each.getKey(), each.getValue().holdings(), each.getValue().perhapsStored())
                    .invoke(() -> saving.remove(each.getKey())))
        .collectFailures()
        .merge(PARALLEL_WRITES)
        .onItem()
        .ignoreAsUni();
  }

  /** A holding moves from the ledger to memory to the store, so they are read in that order. */
  private void answer(Message<Holdings.Query> query) {
    Block value = query.body().value();
    List<Holding> found = new ArrayList<>();
    new Holdings(bus)
        .recorded(value)
        .invoke(found::addAll)
        .invoke(
            () ->
                Stream.concat(waiting.values().stream(), saving.values().stream())
                    .flatMap(Unsaved::all)
                    .filter(each -> each.value().overlaps(value))
                    .forEach(found::add))
        .chain(() -> store.overlapping(value, Instant.now()))
        .invoke(found::addAll)
        .subscribe()
        .with(
            all -> bus.reply(query, new Holdings.Reply(Holding.timeline(found.stream()), "")),
            failure -> bus.reply(query, new Holdings.Reply(List.of(), kube.adviceAtHome(failure))));
  }
}
