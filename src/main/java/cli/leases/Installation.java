package cli.leases;

import alloc.LeaseKind;
import alloc.pages.Holding;
import alloc.policy.Pool;
import alloc.policy.PoolReport;
import alloc.values.Block;
import api.PoolObject;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import kube.ApiException;
import kube.Kind;
import kube.client.Keying;
import kube.client.ObjectVersion;
import kube.kcp.Kcp;
import ledger.history.HistoryStore;
import ledger.pools.ConfiguredPools;
import ledger.pools.PoolCatalog;
import ledger.pools.PoolNote;
import ledger.store.PageFormat;
import plane.Admin;
import settings.Settings;
import tools.jackson.databind.JsonNode;
import util.Json;
import web.PoolUse;

/** An installed Tenure, as a kubeconfig reaches it. */
public final class Installation implements AutoCloseable {
  private static final int PARALLEL_CALLS = 16;

  private final Admin admin;
  private final Settings settings;
  private final boolean onKcp;
  private final String providerRoot;

  /** The settings name the home namespace. A server that is kcp is taken for kcp in any case. */
  public Installation(Admin admin, Settings settings) {
    this.admin = admin;
    this.settings = settings;
    String server = admin.api().server();
    onKcp =
        settings.provider() == Settings.ProviderKind.KCP
            || admin.answers(Kcp.at(server, Kcp.ROOT) + "/apis/" + Kcp.BINDING.apiVersion());
    providerRoot = onKcp ? Kcp.at(server, settings.kcp().providerWorkspace().path()) : server;
  }

  public Settings settings() {
    return settings;
  }

  public Admin admin() {
    return admin;
  }

  /** The URL of the home namespace's ConfigMaps. */
  public String configMaps() {
    return home(Kind.of(ConfigMap.class));
  }

  /** For a command that has nothing to work on unless an operator has run here. */
  public Installation withLedger() {
    if (Stream.of(LeaseKind.values()).allMatch(kind -> pageVersions(kind).isEmpty())) {
      throw new IllegalStateException("there is no ledger in " + whereAndAdvice());
    }
    return this;
  }

  /** Every pool's use, with its holders. */
  public List<PoolUse> poolUses() {
    List<JsonNode> replicas = list(home(Kind.of(Lease.class)));
    List<PoolUse> all = new ArrayList<>();
    for (LeaseKind kind : LeaseKind.values()) {
      List<PoolNote> notes = PoolNote.on(replicas.stream(), kind);
      for (PoolReport pool : new StoredLedger(this, kind).reports()) {
        all.add(PoolUse.of(pool).withWaiting(PoolNote.waitingFor(pool.name(), notes)));
      }
    }
    return all;
  }

  /** The present and past holdings that overlap a value, latest first. */
  public List<Holding> holdings(Block value) {
    // A holding moves from the ledger to the history, so they are read in that order.
    List<Holding> recorded = new StoredLedger(this, value.kind()).holdings(value);
    List<Holding> past =
        history(value.kind()).overlapping(value, Instant.now()).await().indefinitely();
    return Holding.timeline(Stream.concat(recorded.stream(), past.stream()));
  }

  public HistoryStore history(LeaseKind kind) {
    return new HistoryStore(admin.api(), configMaps(), published(kind).history());
  }

  public boolean onKcp() {
    return onKcp;
  }

  /** On kcp, the URL of the workspace that has the exports; else the server's. */
  String providerRoot() {
    return providerRoot;
  }

  /** Fails unless the home namespace exists. */
  void checkInstalled() {
    if (absentAsEmpty(
            admin
                .api()
                .send(
                    HttpMethod.GET,
                    providerRoot + "/api/v1/namespaces/" + settings.homeNamespace(),
                    null))
        .await()
        .indefinitely()
        .isEmpty()) {
      throw new IllegalStateException("there is no namespace " + whereAndAdvice());
    }
  }

  /** The pools in force: those of the replica that started last, and the pool objects. */
  List<Pool> pools(LeaseKind kind) {
    Class<? extends PoolObject> type = PoolCatalog.typeOf(kind);
    List<PoolObject> objects =
        listing(home(Kind.of(type))).await().indefinitely().stream()
            .flatMap(List::stream)
            .<PoolObject>map(object -> Json.MAPPER.treeToValue(object, type))
            .toList();
    return new PoolCatalog(kind, published(kind).pools(), objects)
        .pools().stream().map(Pool::of).toList();
  }

  /** By ConfigMap, the present version of each of a ledger's pages. */
  Map<String, String> pageVersions(LeaseKind kind) {
    Map<String, String> versions = new HashMap<>();
    admin
        .api()
        .list(
            configMaps() + new PageFormat(kind).selector(),
            Keying.VERBATIM,
            true,
            page -> versions.put(page.key().name(), page.version()))
        .await()
        .indefinitely();
    return versions;
  }

  List<JsonNode> list(String collection) {
    return listing(collection).await().indefinitely().orElse(List.of());
  }

  /** A collection's objects; empty if its kind is not served there. */
  Uni<Optional<List<JsonNode>>> listing(String collection) {
    return absentAsEmpty(
        admin
            .api()
            .list(collection, Keying.VERBATIM)
            .map(all -> all.items().stream().map(ObjectVersion::tree).toList()));
  }

  /** Makes a call for each item, several at a time, and gives each result beside its item. */
  static <T, R> Map<T, R> callEach(Collection<T> items, Function<T, Uni<R>> call) {
    return Multi.createFrom()
        .iterable(items)
        .onItem()
        .transformToUni(item -> call.apply(item).map(result -> Map.entry(item, result)))
        .merge(PARALLEL_CALLS)
        .collect()
        .asMap(Map.Entry::getKey, Map.Entry::getValue)
        .await()
        .indefinitely();
  }

  static <T> Uni<Optional<T>> absentAsEmpty(Uni<T> call) {
    return call.map(Optional::of)
        .onFailure(failure -> ApiException.hasCode(failure, 404))
        .recoverWithItem(Optional.empty());
  }

  private ConfiguredPools.Published published(LeaseKind kind) {
    ConfiguredPools configured = new ConfiguredPools(kind);
    return admin
        .find(configMaps() + "/" + configured.name())
        .map(configured::read)
        .orElseGet(() -> configured.of(settings));
  }

  private String home(Kind<?> kind) {
    return providerRoot + kind.path(settings.homeNamespace());
  }

  private String whereAndAdvice() {
    return "%s at %s; check the kubeconfig, or give the operator's --config"
        .formatted(settings.homeNamespace(), providerRoot);
  }

  @Override
  public void close() {
    admin.close();
  }
}
