package cli.leases;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKind;
import alloc.engine.Allocator;
import alloc.engine.Takeover;
import alloc.pages.CrossChecks;
import alloc.pages.Holding;
import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import alloc.policy.HostUse;
import alloc.policy.PoolReport;
import alloc.values.Block;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import kube.ApiException;
import kube.client.Keying;
import kube.client.ObjectVersion;
import ledger.history.HistoryStore;
import ledger.store.PageFormat;
import tools.jackson.databind.JsonNode;
import util.Advice;
import util.Json;
import util.Urls;

/**
 * One kind's ledger, read and written as one more replica would that answers for no workspace. Its
 * writes meet the replicas' in the same compare-and-swaps, so none needs to run or stop.
 */
final class StoredLedger {
  /** How long another writer's prepared record is waited for before it counts as abandoned. */
  private static final Duration PATIENCE = Duration.ofSeconds(12);

  private static final Duration GIVE_UP = Duration.ofMinutes(1);

  private final Installation site;
  private final LeaseKind kind;
  private final PageFormat format;
  private final Allocator allocator;
  private final PageSet pageSet;

  /** By name, the metadata of each ConfigMap as it was last read or written. */
  private final Map<String, JsonNode> metadata = new HashMap<>();

  StoredLedger(Installation site, LeaseKind kind) {
    this.site = site;
    this.kind = kind;
    format = new PageFormat(kind);
    allocator =
        new Allocator(kind, HostUse.NONE, new SecureRandom()::nextLong, Allocator.Events.IGNORED);
    pageSet = allocator.pageSet();
    allocator.usePools(site.pools(kind));
    pageSet.load(
        site.list(site.configMaps() + format.selector()).stream().map(this::take).toList());
    allocator.catchUp(Instant.now());
  }

  List<PoolReport> reports() {
    return allocator.reports().pools(holder -> Advice.UNVERIFIED_PATH);
  }

  List<Holding> holdings(Block value) {
    return allocator.holdings(value);
  }

  /** Only a replica can tell what a damaged ledger has lost, from what the leases show. */
  Takeover takeover() {
    if (pageSet.wasDamaged()) {
      throw new IllegalStateException(
          "the ledger of %ss has lost pages; let the operator repair it first"
              .formatted(kind.noun()));
    }
    return allocator.takeover();
  }

  /** Stores grants, and says of each that could not be stored why not. */
  Map<LeaseRecord, String> record(Collection<LeaseRecord> grants) {
    Takeover takeover = takeover();
    Map<LeaseRecord, String> refused = new HashMap<>();
    List<LeaseRecord> left = new ArrayList<>(grants);
    Instant progress = Instant.now();
    refresh();
    while (!left.isEmpty()) {
      Duration stalled = Duration.between(progress, Instant.now());
      if (stalled.compareTo(GIVE_UP) > 0) {
        throw new IllegalStateException(
            "the ledger took no grant for a minute; run the import again");
      }
      boolean impatient = stalled.compareTo(PATIENCE) > 0;
      for (LeaseRecord grant : left) {
        takeover.draft(grant, impatient).ifPresent(why -> refused.put(grant, why));
      }
      boolean wrote = writeRound();
      if (left.removeIf(grant -> refused.containsKey(grant) || takeover.isRecorded(grant))) {
        progress = Instant.now();
      } else if (!wrote) {
        LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
        refresh();
      }
    }
    writeAll();
    return refused;
  }

  /** Frees host-side leases, whose values then cool. */
  void release(Collection<LeaseRecord> grants) {
    Map<HistoryStore.Shelf, List<Holding>> ended = new HashMap<>();
    for (LeaseRecord grant : grants) {
      for (LeaseRecord freed : allocator.release(grant.holderId(), Instant.now())) {
        Holding holding = Holding.of(freed, Instant.now());
        ended
            .computeIfAbsent(HistoryStore.Shelf.of(holding), shelf -> new ArrayList<>())
            .add(holding);
      }
    }
    writeAll();
    HistoryStore history = site.history(kind);
    Installation.callEach(
        ended.keySet(),
        shelf ->
            history
                .append(shelf, requireNonNull(ended.get(shelf)), new ArrayList<>())
                .onFailure(failure -> ApiException.hasCode(failure, 409))
                .retry()
                .atMost(10)
                .replaceWith(shelf));
  }

  private void writeAll() {
    Instant deadline = Instant.now().plus(GIVE_UP);
    while (writeRound()) {
      if (Instant.now().isAfter(deadline)) {
        throw new IllegalStateException("the ledger's pages keep changing; run the command again");
      }
    }
  }

  /** Writes the pages that have changed, and says whether there was anything to do. */
  private boolean writeRound() {
    Map<String, PageSet.Write> writes = new HashMap<>();
    for (PageSet.Write write : pageSet.flush(Integer.MAX_VALUE, page -> true, Instant.now())) {
      writes.put(format.objectName(write.page().name()), write);
    }
    Map<String, Optional<ObjectVersion>> written =
        Installation.callEach(
            writes.keySet(), name -> write(name, requireNonNull(writes.get(name))));
    Map<String, JsonNode> met =
        read(
            written.keySet().stream()
                .filter(name -> requireNonNull(written.get(name)).isEmpty())
                .toList());
    written.forEach(
        (name, stored) -> {
          String page = requireNonNull(writes.get(name)).page().name();
          if (stored.isPresent()) {
            metadata.put(name, stored.get().tree().path("metadata"));
            pageSet.written(page, stored.get().version());
          } else {
            pageSet.conflicted(page, take(requireNonNull(met.get(name))));
          }
        });
    CrossChecks.Check check = pageSet.crossChecks().due();
    if (check != null) {
      refresh();
      pageSet.checked(check);
    }
    allocator.pagesChanged(Instant.now());
    return !writes.isEmpty() || check != null;
  }

  /** Empty if the page has changed meanwhile. */
  private Uni<Optional<ObjectVersion>> write(String name, PageSet.Write write) {
    boolean exists = write.version() != null;
    return site.admin()
        .api()
        .write(
            exists ? HttpMethod.PUT : HttpMethod.POST,
            site.configMaps() + (exists ? "/" + name : ""),
            format.write(write.page(), write.version(), metadata.get(name)),
            Keying.VERBATIM)
        .map(Optional::of)
        .onFailure(failure -> ApiException.hasCode(failure, 409))
        .recoverWithItem(Optional.empty());
  }

  /** Reads the pages that others have changed. */
  private void refresh() {
    Map<String, String> changed = site.pageVersions(kind);
    metadata.forEach(
        (name, known) -> changed.remove(name, known.path("resourceVersion").asString()));
    for (JsonNode configMap : read(changed.keySet()).values()) {
      PageSet.Versioned page = take(configMap);
      pageSet.read(page.page(), requireNonNull(page.version()));
    }
    allocator.pagesChanged(Instant.now());
  }

  private Map<String, JsonNode> read(Collection<String> names) {
    return Installation.callEach(
        names,
        name ->
            site.admin()
                .api()
                .send(HttpMethod.GET, site.configMaps() + "/" + Urls.segment(name), null)
                .map(Json.MAPPER::readTree));
  }

  private PageSet.Versioned take(JsonNode configMap) {
    metadata.put(configMap.at("/metadata/name").asString(), configMap.path("metadata"));
    return new PageSet.Versioned(
        format.read(configMap), configMap.at("/metadata/resourceVersion").asString());
  }
}
