package alloc.policy;

import alloc.pages.LeaseRecord;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The asks whose last answer was not final: they wait for room, or hang on the ledger. */
final class Unanswered {
  final WaitingList waiting = new WaitingList();

  /** Asks whose answer hangs on the ledger, in the order they came. */
  private final Map<String, LeaseRequest> open = new LinkedHashMap<>();

  /** Holders that something has happened to. */
  private final Set<String> due = new LinkedHashSet<>();

  /** Open asks that wait for pages to be read, and have no record of their own to wake them. */
  private final Set<String> deferred = new LinkedHashSet<>();

  void open(LeaseRequest ask) {
    open.put(ask.holderId(), ask);
  }

  /** Has the holder's open ask, if it has one, decided again whenever a page changes. */
  void defer(String holderId) {
    if (open.containsKey(holderId)) {
      deferred.add(holderId);
    }
  }

  @Nullable LeaseRequest openOf(String holderId) {
    return open.get(holderId);
  }

  void forget(String holderId) {
    waiting.remove(holderId);
    open.remove(holderId);
    deferred.remove(holderId);
  }

  /** Forgets the objects in workspaces that are not held. */
  void keepOnly(Predicate<String> holds) {
    for (LeaseRequest ask :
        Stream.concat(waiting.all().stream(), open.values().stream()).toList()) {
      if (ask.holder() != null && !holds.test(ask.holder().workspace())) {
        forget(ask.holderId());
      }
    }
  }

  void makeDue(String holderId) {
    due.add(holderId);
  }

  /** A record has changed, which concerns its holder's open ask. */
  void recordChanged(LeaseRecord entry) {
    if (!entry.cooling() && open.containsKey(entry.holderId())) {
      due.add(entry.holderId());
    }
  }

  void pagesChanged() {
    due.addAll(deferred);
  }

  void writeFailed() {
    due.addAll(open.keySet());
  }

  /** Hands out each holder that is due, and says whether there was one. */
  boolean forEachDue(Consumer<String> action) {
    if (due.isEmpty()) {
      return false;
    }
    List<String> batch = List.copyOf(due);
    due.clear();
    batch.forEach(action);
    return true;
  }
}
