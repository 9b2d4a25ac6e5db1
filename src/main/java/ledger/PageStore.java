package ledger;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import alloc.pages.CrossChecks;
import alloc.pages.LedgerException;
import alloc.pages.Page;
import alloc.pages.PageLayout;
import alloc.pages.PageSet;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import kube.ApiException;
import kube.client.Failures;
import ledger.store.PageServer;
import ledger.store.PageServer.Content;
import ledger.store.PageServer.Version;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import util.ExponentialBackoff;
import util.Retrying;
import util.Unis;

/**
 * Keeps one allocator's page set and the stored pages in step: read, watch, and compare-and-swap.
 * It also notices when the store has lost something, and tells of that before the page set takes
 * it.
 */
final class PageStore {
  private static final ExponentialBackoff RETRY =
      new ExponentialBackoff(Duration.ofMillis(100), Duration.ofSeconds(5));
  private static final int MAX_WRITES = 16;

  /** How long calls must fail before that counts against readiness. */
  private static final Duration LASTING = Duration.ofSeconds(2);

  /** How often the root is read, since an idle watch does not show that the server is away. */
  private static final Duration PROBE = Duration.ofSeconds(3);

  /** Told around each change of the page set. */
  interface Listener {
    void pagesChanging();

    void pagesChanged();

    void writeFailed();

    /** The watch has seen the server's history go backwards. */
    void rewound();

    /** A page is gone or older than it was. The page set still has what it was. */
    void lost(String why);

    void broken(LedgerException cause);
  }

  /** Calls that have failed in a row. */
  private record Trouble(Instant since, int count, String problem) {}

  private final PageServer server;
  private final Timers timers;
  private final PageSet pageSet;
  private final Listener listener;

  /** Pages with a write out, or resting after a failed one. */
  private final Set<String> busy = new HashSet<>();

  /** What came for each page while it could not be looked at. */
  private final Map<String, List<Runnable>> postponed = new LinkedHashMap<>();

  /** By version, the serials of what was written or read and the watch has yet to show. */
  private final Map<String, Long> echoes = new HashMap<>();

  /** The version that the page set has of each page, so that it is not parsed twice. */
  private final Map<String, String> versions = new HashMap<>();

  private final Map<String, JsonNode> metadata = new HashMap<>();

  /** The serial that the watch last showed of each page. */
  private final Map<String, Long> watched = new HashMap<>();

  private final Map<String, Trouble> writeTroubles = new LinkedHashMap<>();
  private final Retrying crossCheck;
  private final Cancellable watch;
  private @Nullable Trouble readTrouble;
  private @Nullable Instant nextProbe = Instant.MIN;
  private Set<Long> unseenMarkers = Set.of();
  private int writes;
  private boolean loaded;
  private boolean closed;

  PageStore(Surroundings around, PageSet pageSet, Listener listener) {
    server = around.pages();
    timers = around.timers();
    this.pageSet = pageSet;
    this.listener = listener;
    // A read that fails is reported as the store's trouble.
    crossCheck =
        new Retrying(timers::schedule, RETRY::delay, this::crossCheck, (failure, inARow) -> {});
    watch =
        server.watch(
            changes ->
                guarded(() -> changes.forEach(each -> when(each.page(), () -> observe(each)))),
            () -> guarded(listener::rewound));
  }

  boolean loaded() {
    return loaded;
  }

  /** Reads every page consistently, and completes once the page set has taken them all. */
  Uni<Void> readAll() {
    return Uni.createFrom()
        .deferred(
            () -> {
              Map<String, Long> floors = new HashMap<>();
              versions.keySet().forEach(page -> floors.put(page, pageSet.stored(page).serial()));
              return reading(Unis.when(!loaded, server::reveal).chain(server::list))
                  .chain(all -> Uni.createFrom().<Void>emitter(done -> takeAll(all, floors, done)));
            });
  }

  /**
   * Reads one page consistently. If it is being written, the page set takes it once that has ended.
   */
  Uni<Void> read(String page) {
    return read(page, () -> {});
  }

  boolean isBusy(String page) {
    return busy.contains(page);
  }

  boolean isFailing(String page) {
    return pageSet.isFailing(page);
  }

  /** Why pages cannot be read or, if that is asked, written; empty if they can. */
  String problem(boolean writing) {
    Instant lasting = timers.now().minus(LASTING);
    // Another writer's version of a page can make a write needless.
    writeTroubles.keySet().removeIf(page -> !isFailing(page));
    return Stream.concat(
            Stream.ofNullable(readTrouble),
            writing ? writeTroubles.values().stream() : Stream.empty())
        .filter(trouble -> trouble.count() > 1 && trouble.since().isBefore(lasting))
        .map(Trouble::problem)
        .findFirst()
        .orElse("");
  }

  /** Call every second. */
  void tick() {
    if (loaded && !closed && nextProbe != null && !nextProbe.isAfter(timers.now())) {
      nextProbe = null;
      // A commit marker that names no known record holds grants up, whether the watch lags or it is
      // lost.
      Set<Long> unseen = pageSet.markers().unseen();
      boolean lasting = !Collections.disjoint(unseen, unseenMarkers);
      unseenMarkers = unseen;
      (lasting
              ? readAll().invoke(() -> pageSet.dropMarkers(unseen::contains))
              : read(PageLayout.ROOT))
          .subscribe()
          .with(done -> nextProbe = timers.now().plus(PROBE), failure -> nextProbe = Instant.MIN);
    }
  }

  /** Writes the pages that have changed, and says whether there were any. */
  boolean flush() {
    List<PageSet.Write> due =
        loaded && !closed
            ? pageSet.flush(MAX_WRITES - writes, page -> !busy.contains(page), timers.now())
            : List.of();
    due.forEach(this::write);
    if (pageSet.crossChecks().anyDue()) {
      crossCheck.request();
    }
    return !due.isEmpty();
  }

  void close() {
    closed = true;
    watch.cancel();
    crossCheck.cancel();
  }

  /** Runs {@code taken} once the page set has what was read. */
  private Uni<Void> read(String page, Runnable taken) {
    return Uni.createFrom()
        .deferred(
            () -> {
              long floor = pageSet.stored(page).serial();
              Function<Optional<Version>, Runnable> step =
                  found ->
                      () -> {
                        take(page, found.orElse(null), floor);
                        taken.run();
                      };
              return reading(server.get(page))
                  .invoke(found -> guarded(() -> when(page, step.apply(found))))
                  .replaceWithVoid();
            });
  }

  /** Reads what prepared records must be checked against. Pages that are as known are not sent. */
  private Uni<?> crossCheck() {
    CrossChecks.Check check = pageSet.crossChecks().due();
    if (check == null) {
      return Unis.done();
    }
    Uni<List<String>> stale =
        check.everyPage()
            ? reading(server.versions()).map(this::differing)
            : Uni.createFrom().item(List.of(PageLayout.WIDE));
    return stale
        .call(pages -> Unis.all(pages, this::readAndAwait))
        .invoke(() -> guarded(() -> pageSet.checked(check)));
  }

  private List<String> differing(Map<String, String> present) {
    return Stream.concat(present.keySet().stream(), versions.keySet().stream())
        .filter(page -> !Objects.equals(present.get(page), versions.get(page)))
        .distinct()
        .toList();
  }

  private Uni<Void> readAndAwait(String page) {
    return Uni.createFrom()
        .emitter(
            done -> read(page, () -> done.complete(null)).subscribe().with(sent -> {}, done::fail));
  }

  private <T> Uni<T> reading(Uni<T> call) {
    return call.invoke(() -> readTrouble = null)
        .onFailure()
        .invoke(failure -> readTrouble = after(readTrouble, "read", failure));
  }

  private Trouble after(@Nullable Trouble earlier, String verb, Throwable failure) {
    return new Trouble(
        earlier == null ? timers.now() : earlier.since(),
        earlier == null ? 1 : earlier.count() + 1,
        "the ledger cannot be " + verb + ": " + server.describe(failure));
  }

  private void takeAll(List<Version> all, Map<String, Long> floors, UniEmitter<? super Void> done) {
    guarded(
        () -> {
          if (!loaded) {
            pageSet.load(all.stream().map(each -> versioned(each, contentOf(each))).toList());
            loaded = true;
            List.copyOf(postponed.keySet()).forEach(this::resume);
            done.complete(null);
            return;
          }
          Map<String, Version> found = new HashMap<>();
          all.forEach(each -> found.put(each.page(), each));
          Set<String> left = new TreeSet<>(found.keySet());
          left.addAll(floors.keySet());
          // A page that is being written may be out of date until the write's answer has come.
          left.addAll(busy);
          for (String page : List.copyOf(left)) {
            when(
                page,
                () -> {
                  take(page, found.get(page), floors.getOrDefault(page, 0L));
                  left.remove(page);
                  if (left.isEmpty() && !closed) {
                    done.complete(null);
                  }
                });
          }
          if (found.isEmpty() && floors.isEmpty() && busy.isEmpty()) {
            done.complete(null);
          }
        });
  }

  /** Does something with a page at once, or else as soon as it is not being written. */
  private void when(String page, Runnable step) {
    if (!loaded || busy.contains(page)) {
      postponed.computeIfAbsent(page, name -> new ArrayList<>(2)).add(step);
    } else if (!closed) {
      step.run();
    }
  }

  /** Takes the answer to a read that was sent when the page's serial was at least {@code floor}. */
  private void take(String page, @Nullable Version found, long floor) {
    if (found != null && found.version().equals(versions.get(page))) {
      return;
    }
    Content content = found == null ? null : contentOf(found);
    if (!isLoss(page, content, floor) && found != null) {
      adopt(found, requireNonNull(content));
    }
  }

  /** The watch may lag behind reads and writes, but never behind itself. */
  private void observe(Version event) {
    String page = event.page();
    Long known = echoes.remove(event.version());
    if (event.content() == null) {
      watched.remove(page);
      isLoss(page, null, pageSet.stored(page).serial());
    } else if (known != null || event.version().equals(versions.get(page))) {
      watched.put(page, known != null ? known : pageSet.stored(page).serial());
    } else {
      Content content = contentOf(event);
      Long before = watched.put(page, content.page().serial());
      if (isLoss(page, content, requireNonNullElse(before, 0L))) {
        return;
      } else if (content.page().serial() < pageSet.stored(page).serial()) {
        read(page).subscribe().with(done -> {}, reportedAlready -> {});
      } else {
        adopt(event, content);
      }
    }
  }

  /** Reports a page that is gone, has gone back, or has changed without being counted. */
  private boolean isLoss(String name, @Nullable Content content, long floor) {
    Page page = content == null ? null : content.page();
    Page stored = pageSet.stored(name);
    String what = "";
    if (page == null) {
      what = floor > 0 ? " is gone" : "";
    } else if (page.serial() < floor) {
      what = " went back from serial " + floor + " to " + page.serial();
    } else if (page.serial() == stored.serial() && !page.equals(stored)) {
      what = " was replaced at serial " + page.serial();
    }
    if (!what.isEmpty()) {
      listener.lost("the ledger page " + server.nameOf(name) + what);
    }
    return !what.isEmpty();
  }

  private void adopt(Version version, Content content) {
    if (content.page().serial() >= pageSet.stored(version.page()).serial()) {
      pageSet.read(versioned(version, content).page(), version.version());
    }
  }

  private void write(PageSet.Write write) {
    String page = write.page().name();
    busy.add(page);
    writes++;
    server
        .write(write, metadata.get(page))
        .subscribe()
        .with(
            written -> {
              if (written.isEmpty()) {
                reread(page);
                return;
              }
              String version = written.get().version();
              echoes.put(version, write.page().serial());
              versions.put(page, version);
              finish(
                  page,
                  () -> {
                    if (write.version() == null) {
                      // Admission may have added to it.
                      metadata.put(page, contentOf(written.get()).metadata());
                    }
                    pageSet.written(page, version);
                  });
            },
            failure -> fail(page, failure));
  }

  private void reread(String page) {
    server
        .get(page)
        .subscribe()
        .with(
            found ->
                finish(
                    page,
                    () -> {
                      Content content = found.map(PageStore::contentOf).orElse(null);
                      if (!isLoss(page, content, pageSet.stored(page).serial())) {
                        pageSet.conflicted(
                            page, content == null ? null : versioned(found.orElseThrow(), content));
                      }
                    }),
            failure -> fail(page, failure));
  }

  private void finish(String page, Runnable outcome) {
    writes--;
    writeTroubles.remove(page);
    guarded(
        () -> {
          outcome.run();
          resume(page);
        });
  }

  private void fail(String page, Throwable failure) {
    writes--;
    if (closed) {
      return;
    }
    Trouble trouble = after(writeTroubles.get(page), "written", failure);
    writeTroubles.put(page, trouble);
    if (ApiException.hasCode(failure, 403)) {
      pageSet.forbidden(page);
    } else {
      pageSet.failed(page);
    }
    listener.writeFailed();
    timers.after(
        Failures.delayAfter(failure, RETRY.delay(trouble.count())),
        () -> guarded(() -> resume(page)));
  }

  private void resume(String page) {
    busy.remove(page);
    requireNonNullElse(postponed.remove(page), List.<Runnable>of())
        .forEach(step -> when(page, step));
  }

  private PageSet.Versioned versioned(Version version, Content content) {
    versions.put(version.page(), version.version());
    metadata.put(version.page(), content.metadata());
    return new PageSet.Versioned(content.page(), version.version());
  }

  private static Content contentOf(Version version) {
    return requireNonNull(version.content()).get();
  }

  private void guarded(Runnable change) {
    if (closed) {
      return;
    }
    listener.pagesChanging();
    try {
      change.run();
    } catch (LedgerException e) {
      listener.broken(e);
    }
    if (loaded && !closed) {
      listener.pagesChanged();
    }
  }
}
