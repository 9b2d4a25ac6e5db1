package ledger;

import static java.util.Objects.requireNonNullElse;

import alloc.Book;
import alloc.LedgerException;
import alloc.Page;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import kube.ApiClient;
import kube.ApiException;
import kube.Backoff;
import kube.Keying;
import kube.Kind;
import kube.Kube;
import kube.Stored;
import kube.Update;
import metrics.AllocatorMeters;

/** Keeps one allocator's book and the ConfigMaps in step: read, watch, and compare-and-swap. */
final class PageStore {
  private static final Backoff RETRY = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(5));
  private static final int MAX_WRITES = 16;

  /** Told after the book has changed. */
  interface Listener {
    void pagesChanged();

    void writeFailed();

    void broken(LedgerException cause);
  }

  private final Kube kube;
  private final PageFormat format;
  private final Book book;
  private final AllocatorMeters meters;
  private final Listener listener;
  private final String collection;
  private final String selected;

  /** Pages with a write out, or resting after a failed one. */
  private final Set<String> busy = new HashSet<>();

  /** Each page's events and reads that could not be looked at when they came. */
  private final Map<String, List<Update>> postponed = new HashMap<>();

  /** The version that the book has of each page, so that it is not parsed twice. */
  private final Map<String, String> versions = new HashMap<>();

  /** Versions that we wrote and the watch has yet to show. */
  private final Set<String> echoes = new HashSet<>();

  private final Map<String, Integer> failures = new HashMap<>();
  private final Cancellable watch;
  private int writes;
  private boolean loaded;
  private boolean adopting;
  private boolean closed;

  PageStore(Kube kube, PageFormat format, Book book, AllocatorMeters meters, Listener listener) {
    this.kube = kube;
    this.format = format;
    this.book = book;
    this.meters = meters;
    this.listener = listener;
    collection = kube.home(Kind.of(ConfigMap.class));
    selected =
        collection + "?labelSelector=" + ApiClient.escape(PageFormat.LABEL + "=" + format.family());
    watch =
        kube.watchUrl(selected)
            .subscribe()
            .with(updates -> guarded(() -> updates.forEach(this::observe)));
  }

  boolean loaded() {
    return loaded;
  }

  /** Whether the book is just now taking a page that someone else wrote. */
  boolean isAdopting() {
    return adopting;
  }

  /** Reads every page consistently, as a start and a newly gained share need. */
  Uni<Void> readAll() {
    return kube.api()
        .list(selected, Keying.VERBATIM)
        .invoke(all -> guarded(() -> take(all.items())))
        .replaceWithVoid();
  }

  /** Reads one page consistently. If it is being written, the book takes it once that has ended. */
  Uni<Void> read(String page) {
    return kube.api()
        .get(collection, format.objectName(page), Keying.VERBATIM)
        .invoke(
            found ->
                found.ifPresent(stored -> guarded(() -> observe(new Update.Put(stored, true)))))
        .replaceWithVoid();
  }

  boolean isBusy(String page) {
    return busy.contains(page);
  }

  boolean isFailing(String page) {
    return failures.containsKey(page);
  }

  /** Writes the pages that have changed, and says whether there were any. */
  boolean flush() {
    List<Book.Write> due =
        loaded && !closed
            ? book.flush(MAX_WRITES - writes, page -> !busy.contains(page))
            : List.of();
    due.forEach(this::write);
    return !due.isEmpty();
  }

  void close() {
    closed = true;
    watch.cancel();
  }

  private void take(List<Stored> pages) {
    if (loaded) {
      pages.forEach(page -> observe(new Update.Put(page, true)));
      return;
    }
    book.load(pages.stream().map(this::parse).toList());
    loaded = true;
    List.copyOf(postponed.keySet()).forEach(this::resume);
  }

  private void observe(Update update) {
    Stored object =
        update instanceof Update.Put put
            ? put.object()
            : update instanceof Update.Removed removed ? removed.object() : null;
    if (object == null) {
      echoes.clear();
      return;
    }
    String page = format.pageName(object.key().name());
    if (!loaded || busy.contains(page)) {
      postponed.computeIfAbsent(page, name -> new ArrayList<>(2)).add(update);
      return;
    }
    if (!echoes.remove(object.version()) && !object.version().equals(versions.get(page))) {
      adopt(() -> book.read(parse(object).page(), object.version()));
    }
    if (update instanceof Update.Removed) {
      book.deleted(page);
    }
  }

  private void write(Book.Write write) {
    String page = write.page().name();
    String name = format.objectName(page);
    boolean exists = write.version() != null;
    long began = System.nanoTime();
    busy.add(page);
    writes++;
    kube.api()
        .write(
            exists ? HttpMethod.PUT : HttpMethod.POST,
            exists ? collection + "/" + name : collection,
            format.write(write.page(), write.version()),
            Keying.VERBATIM)
        .subscribe()
        .with(
            stored -> {
              meters.committed(write.edits(), System.nanoTime() - began);
              echoes.add(stored.version());
              versions.put(page, stored.version());
              finish(page, () -> book.written(page, stored.version()));
            },
            failure -> {
              if (ApiException.hasCode(failure, 409) || ApiException.isGone(failure, name)) {
                meters.conflicted();
                reread(page, name);
              } else {
                fail(page, failure);
              }
            });
  }

  private void reread(String page, String name) {
    kube.api()
        .get(collection, name, Keying.VERBATIM)
        .subscribe()
        .with(
            found ->
                finish(
                    page,
                    () -> adopt(() -> book.conflicted(page, found.map(this::parse).orElse(null)))),
            failure -> fail(page, failure));
  }

  private void finish(String page, Runnable outcome) {
    writes--;
    failures.remove(page);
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
    kube.reportHome(failure);
    book.failed(page);
    listener.writeFailed();

    Duration rest =
        ApiException.delayAfter(failure, RETRY.delay(failures.merge(page, 1, Integer::sum)));
    kube.vertx().setTimer(rest.toMillis(), timer -> guarded(() -> resume(page)));
  }

  private void resume(String page) {
    busy.remove(page);
    requireNonNullElse(postponed.remove(page), List.<Update>of()).forEach(this::observe);
  }

  private void adopt(Runnable reading) {
    adopting = true;
    reading.run();
    adopting = false;
  }

  private Book.Versioned parse(Stored object) {
    Page page = format.read(object.tree());
    versions.put(page.name(), object.version());
    return new Book.Versioned(page, object.version());
  }

  private void guarded(Runnable change) {
    if (closed) {
      return;
    }
    try {
      change.run();
    } catch (LedgerException e) {
      listener.broken(e);
      return;
    }
    if (loaded) {
      listener.pagesChanged();
    }
  }
}
