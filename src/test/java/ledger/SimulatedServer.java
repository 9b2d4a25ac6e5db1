package ledger;

import alloc.LeaseKey;
import alloc.Wish;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.pages.Page;
import alloc.pages.PageSet;
import alloc.policy.LeaseRequest;
import alloc.policy.ShownGrant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import ledger.store.PageServer;
import util.Json;

/** An API server in memory: pages and leases under compare-and-swap, and watches of both. */
final class SimulatedServer {
  /** What a status says. Without a reason there is none yet. */
  record Status(ShownGrant shown, boolean allocated, String reason) {
    static final Status NONE = new Status(ShownGrant.NOTHING, false, "");
  }

  /** One version of a lease object. */
  record Lease(
      Holder holder, String purpose, Wish wish, String created, Status status, long version) {
    String key() {
      return holder.workspace() + "/" + holder.name();
    }

    LeaseRequest request() {
      LeaseKey key = new LeaseKey("root:" + holder.workspace(), "", purpose);
      return new LeaseRequest(key, holder, wish, "", created, status.shown(), false);
    }

    @Override
    public String toString() {
      return "%s %s wants /%d %s in '%s', shows %s in '%s' %s"
          .formatted(
              key(),
              holder.uid(),
              wish.length(),
              wish.value(),
              wish.parent(),
              status.shown().value(),
              status.shown().within(),
              status.reason());
    }
  }

  /** One version of a page. */
  record StoredPage(Page page, long version) {
    PageServer.Version asRead() {
      return new PageServer.Version(
          page.name(), Long.toString(version), () -> new PageServer.Content(page, Json.object()));
    }
  }

  /** All that is stored at one instant. */
  record Snapshot(Map<String, StoredPage> pages, Map<String, Lease> leases) {}

  /** Told of each change; what is gone is null. */
  interface Watch {
    default void page(String name, StoredPage now) {}

    default void lease(Lease before, Lease now) {}
  }

  final Map<String, StoredPage> pages = new TreeMap<>();
  final Map<String, Lease> leases = new TreeMap<>();
  final List<Watch> watches = new CopyOnWriteArrayList<>();

  /** Counts restores, which no call in flight survives. */
  int life;

  long revision;

  private final Simulation simulation;

  SimulatedServer(Simulation simulation) {
    this.simulation = simulation;
  }

  Optional<StoredPage> write(PageSet.Write write) {
    StoredPage current = pages.get(write.page().name());
    return Objects.equals(
            current == null ? null : Long.toString(current.version()), write.version())
        ? Optional.of(putPage(write.page().name(), write.page()))
        : Optional.empty();
  }

  /** Replaces a page or, with null, deletes it. */
  StoredPage putPage(String name, Page page) {
    StoredPage next = page == null ? null : new StoredPage(page, ++revision);
    StoredPage before = next == null ? pages.remove(name) : pages.put(name, next);
    simulation.log("page " + name + " " + difference(before == null ? null : before.page(), page));
    watches.forEach(watch -> watch.page(name, next));
    return next;
  }

  Lease put(Holder holder, String purpose, Wish wish, String created, Status status) {
    Lease next = new Lease(holder, purpose, wish, created, status, ++revision);
    Lease before = leases.put(next.key(), next);
    simulation.log("lease " + next);
    watches.forEach(watch -> watch.lease(before, next));
    return next;
  }

  /** Null if the lease has changed since that version. */
  Lease putStatus(Lease read, Status status) {
    return read.equals(leases.get(read.key()))
        ? put(read.holder(), read.purpose(), read.wish(), read.created(), status)
        : null;
  }

  void delete(Lease lease) {
    leases.remove(lease.key());
    simulation.log("deleted " + lease);
    watches.forEach(watch -> watch.lease(lease, null));
  }

  Snapshot snapshot() {
    return new Snapshot(new TreeMap<>(pages), new TreeMap<>(leases));
  }

  /** Like etcd's restore, it tells no watch. */
  void restore(Snapshot snapshot) {
    life++;
    pages.clear();
    pages.putAll(snapshot.pages());
    leases.clear();
    leases.putAll(snapshot.leases());
  }

  /**
   * The records that are not cooling, worked out from the stored pages without the page set's help.
   */
  static Collection<LeaseRecord> records(Map<String, StoredPage> pages, boolean counting) {
    Map<Long, LeaseRecord> found = new TreeMap<>();
    for (StoredPage stored : pages.values()) {
      for (LeaseRecord entry : stored.page().entries().values()) {
        StoredPage markers = pages.get("seals-" + entry.marker());
        boolean counts =
            entry.marker() < 0
                || (markers != null && markers.page().markers().containsValue(entry.id()));
        if (entry.freedAt() == null && counts == counting) {
          // Of a wide record's copies, the first has its present key.
          found.putIfAbsent(entry.id(), entry);
        }
      }
    }
    return found.values();
  }

  private static String difference(Page before, Page after) {
    if (after == null) {
      return "deleted";
    }
    Set<String> old = before == null ? Set.of() : lines(before);
    Set<String> now = lines(after);
    return "#"
        + after.serial()
        + Stream.concat(
                old.stream().filter(line -> !now.contains(line)).map(line -> " -" + line),
                now.stream().filter(line -> !old.contains(line)).map(line -> " +" + line))
            .collect(Collectors.joining());
  }

  private static Set<String> lines(Page page) {
    Set<String> lines = new TreeSet<>();
    for (LeaseRecord entry : page.entries().values()) {
      String state =
          entry.kept()
              ? "kept"
              : entry.freedAt() != null ? "cooling" : entry.marker() < 0 ? "" : "two-phase";
      lines.add(
          state + "(" + entry.value() + " " + entry.holderId() + " " + (entry.id() & 0xffff) + ")");
    }
    page.markers().values().forEach(id -> lines.add("marker(" + (id & 0xffff) + ")"));
    return lines;
  }
}
