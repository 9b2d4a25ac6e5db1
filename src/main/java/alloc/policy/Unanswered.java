package alloc.policy;

import static java.util.Objects.requireNonNullElse;

import alloc.pages.LeaseRecord;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The requests whose last answer was not final: they wait for room, or hang on the ledger. */
public final class Unanswered {
  public final WaitingList waiting = new WaitingList();

  /** Requests whose answer hangs on the ledger, in the order they came. */
  private final Map<String, LeaseRequest> open = new LinkedHashMap<>();

  /** Holders that something has happened to. */
  private final Set<String> due = new LinkedHashSet<>();

  /** Open requests that wait for pages to be read, and have no record of their own to wake them. */
  private final Set<String> deferred = new LinkedHashSet<>();

  /** By page, those that wait for it alone. There may be thousands, so no other wakes them. */
  private final Map<String, Set<String>> awaitingPage = new HashMap<>();

  public void open(LeaseRequest request) {
    open.put(request.holderId(), request);
  }

  /** Has the holder's open request, if it has one, decided again whenever a page changes. */
  public void defer(String holderId) {
    if (open.containsKey(holderId)) {
      deferred.add(holderId);
    }
  }

  /** The same for one page. */
  public void defer(String holderId, String page) {
    awaitingPage.computeIfAbsent(page, same -> new LinkedHashSet<>()).add(holderId);
  }

  public void pageStored(String page) {
    due.addAll(requireNonNullElse(awaitingPage.remove(page), Set.of()));
  }

  /** Call now and then: the write that a request waits for may have been called off. */
  public void retryAll() {
    awaitingPage.values().forEach(due::addAll);
    awaitingPage.clear();
  }

  public @Nullable LeaseRequest openOf(String holderId) {
    return open.get(holderId);
  }

  public void forget(String holderId) {
    waiting.remove(holderId);
    open.remove(holderId);
    deferred.remove(holderId);
  }

  /** Forgets the objects in workspaces that are not held. */
  public void keepOnly(Predicate<String> holds) {
    for (LeaseRequest request :
        Stream.concat(waiting.all().stream(), open.values().stream()).toList()) {
      if (request.holder() != null && !holds.test(request.holder().workspace())) {
        forget(request.holderId());
      }
    }
  }

  public void makeDue(String holderId) {
    due.add(holderId);
  }

  /** A record has changed, which concerns its holder's open request. */
  public void recordChanged(LeaseRecord entry) {
    if (!entry.cooling() && open.containsKey(entry.holderId())) {
      due.add(entry.holderId());
    }
  }

  public void pagesChanged() {
    due.addAll(deferred);
  }

  public void writeFailed() {
    due.addAll(open.keySet());
  }

  /** Hands out each holder that is due, and says whether there was one. */
  public boolean forEachDue(Consumer<String> action) {
    if (due.isEmpty()) {
      return false;
    }
    List<String> batch = List.copyOf(due);
    due.clear();
    batch.forEach(action);
    return true;
  }
}
