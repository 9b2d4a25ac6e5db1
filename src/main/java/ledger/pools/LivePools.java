package ledger.pools;

import alloc.LeaseKind;
import alloc.policy.Pool;
import alloc.values.Block;
import api.PoolObject;
import bus.transport.Pools;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.http.HttpMethod;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import kube.ApiException;
import kube.Availability;
import kube.Kind;
import kube.client.ObjectVersion;
import kube.watch.Update;
import kube.workspaces.Kube;
import ledger.LeaseService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import replicas.Membership;
import replicas.OwnedWorkspaces;
import settings.PoolRules;
import settings.Settings;
import tools.jackson.databind.node.ObjectNode;
import util.Digests;
import util.Json;
import util.Retrying;
import util.Unis;
import util.Urls;

/**
 * Follows one kind's pool objects, hands the pools in force to the allocator, and keeps the
 * objects' status. Every replica follows; one writes.
 */
public final class LivePools {
  private static final Logger LOG = LoggerFactory.getLogger(LivePools.class);
  private static final String SERVICE_RANGES = "/apis/networking.k8s.io/v1/servicecidrs";

  private final LeaseService.Setup setup;
  private final LeaseKind kind;
  private final Kube kube;
  private final Membership membership;
  private final LeaseService service;
  private final List<PoolRules> configured;
  private final String digest;
  private final String collection;
  private final Map<String, PoolObject> objects = new HashMap<>();
  private final Map<String, List<Block>> serviceRanges = new TreeMap<>();
  private final List<Cancellable> tasks = new ArrayList<>();
  private final Retrying statusWrites;
  private final Retrying publishing;

  /** Null until the objects have been listed. */
  private @Nullable PoolCatalog catalog;

  private boolean followsServiceRanges;
  private boolean configsDiffer;
  private volatile String problem = "";

  /** Call on the allocator's thread. */
  public LivePools(LeaseService.Setup setup, Membership membership, LeaseService service) {
    this.setup = setup;
    this.membership = membership;
    this.service = service;
    kind = setup.kind();
    kube = setup.kube();
    ConfiguredPools published = new ConfiguredPools(kind);
    configured = published.of(setup.settings()).pools();
    digest = Digests.shortSha256(ConfiguredPools.text(configured));
    collection = kube.home(Kind.of(PoolCatalog.typeOf(kind)));
    statusWrites = kube.problems().retrying("cannot write a pool's status", this::writeStatuses);
    publishing =
        kube.problems()
            .retrying(
                "cannot publish the config's pools",
                () ->
                    kube.editConfigMap(
                        published.name(), stored -> published.replacing(stored, setup.settings())));

    tasks.addAll(List.of(statusWrites, publishing));
    tasks.add(kube.watchUrl(collection).subscribe().with(this::observe));
  }

  /** Why the pools are not known, in one line; empty if they are or soon will be. Any thread. */
  public String problem() {
    return problem;
  }

  /** Whether some other replica's config has other pools. */
  public boolean configsDiffer() {
    return configsDiffer;
  }

  /** Call every second. */
  public void tick() {
    membership.annotate(PoolNote.annotation(kind), ownNote().text());
    boolean differ = PoolNote.configsDiffer(notes());
    if (differ && !configsDiffer) {
      LOG.warn("Pools differ: {}", PoolNote.difference(kind));
    }
    configsDiffer = differ;
    statusWrites.request();
  }

  public void close() {
    tasks.forEach(Cancellable::cancel);
  }

  /** A kind that is not installed has no objects. One that may not be read could have any. */
  private void observe(List<Update> updates) {
    boolean known = catalog != null;
    for (Update update : updates) {
      if (update instanceof Update.Put put) {
        objects.put(put.object().key().name(), put.object().as(PoolCatalog.typeOf(kind)));
      } else if (update instanceof Update.Removed removed) {
        objects.remove(removed.object().key().name());
      } else if (update instanceof Update.State state) {
        known |= Set.of(Availability.LISTED, Availability.ABSENT).contains(state.availability());
        problem = known ? "" : state.problem();
        kube.problems().report(state.availability() == Availability.ABSENT ? "" : state.problem());
      }
    }
    if (known) {
      apply(new PoolCatalog(kind, configured, objects.values()));
    }
  }

  private void apply(PoolCatalog next) {
    PoolCatalog before = catalog;
    catalog = next;
    if (before == null) {
      // Any sooner, a server that cannot be reached would be reported twice.
      publishing.request();
    }
    if (before == null || !before.pools().equals(next.pools())) {
      if (before != null) {
        LOG.info(
            "The {} pools have changed, and are now {}",
            kind.noun(),
            next.pools().stream().map(PoolRules::name).toList());
      }
      service.usePools(next.pools().stream().map(Pool::of).toList());
      setup.bus().publish(Pools.CHANGED, kind);
    }
    if (!followsServiceRanges && !objects.isEmpty() && kind == LeaseKind.SUBNET) {
      followsServiceRanges = true;
      if (setup.settings().provider() == Settings.ProviderKind.KUBERNETES) {
        String url = kube.provider().homeRoot() + SERVICE_RANGES;
        tasks.add(kube.watchUrl(url).subscribe().with(all -> all.forEach(this::observeRanges)));
      }
    }
  }

  private void observeRanges(Update update) {
    if (update instanceof Update.Put put) {
      serviceRanges.put(
          put.object().key().name(),
          put.object()
              .tree()
              .at("/spec/cidrs")
              .valueStream()
              .flatMap(text -> Block.read(kind, text.asString("")).stream())
              .toList());
    } else if (update instanceof Update.Removed removed) {
      serviceRanges.remove(removed.object().key().name());
    }
  }

  private PoolNote ownNote() {
    Map<String, Integer> waiting = new TreeMap<>();
    service.usage().stream()
        .filter(use -> use.waiting() > 0)
        .forEach(use -> waiting.put(use.name(), use.waiting()));
    return new PoolNote(digest, waiting);
  }

  private List<PoolNote> notes() {
    List<PoolNote> others =
        PoolNote.on(membership.otherLeases().stream().map(ObjectVersion::tree), kind);
    return Stream.concat(Stream.of(ownNote()), others.stream()).toList();
  }

  private Uni<?> writeStatuses() {
    OwnedWorkspaces owned = setup.ownership().now();
    if (catalog == null
        || objects.isEmpty()
        || !service.isReady()
        || owned.isEmpty()
        || owned.rank() != 0) {
      return Unis.done();
    }
    List<Block> ranges = serviceRanges.values().stream().flatMap(List::stream).toList();
    PoolStatus statuses = new PoolStatus(kind, catalog, service.usage(), notes(), ranges);
    return Unis.all(
        List.copyOf(objects.values()),
        object -> {
          PoolObject.Status next = statuses.of(object, Instant.now());
          return Unis.when(!next.equals(object.status()), () -> write(object, next));
        });
  }

  /** After a conflict the watch shows the newer version, and the next tick writes that. */
  private Uni<?> write(PoolObject object, PoolObject.Status status) {
    ObjectNode patch = Json.object();
    patch.putObject("metadata").put("resourceVersion", object.metadata().getResourceVersion());
    ObjectNode fields = patch.putObject("status");
    if (object.status() != null) {
      Json.tree(object.status()).propertyNames().forEach(fields::putNull);
    }
    fields.setAll(Json.tree(status).asObject());
    String url = collection + "/" + Urls.segment(object.name()) + "/status";
    return kube.api()
        .send(HttpMethod.PATCH, url, Json.bytes(patch))
        .onFailure(
            failure ->
                ApiException.hasCode(failure, 409) || ApiException.isGone(failure, object.name()))
        .recoverWithNull();
  }
}
