package cli.leases;

import alloc.LeaseKind;
import alloc.pages.Holder;
import alloc.values.Block;
import api.Exported;
import api.Resource;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import kube.ApiException;
import kube.Kind;
import kube.Workspace;
import kube.client.Keying;
import kube.kcp.Kcp;
import ledger.LeaseObject;
import org.jspecify.annotations.Nullable;
import settings.text.Names;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** The lease objects of one kind, as an administrator reads and makes them. */
final class LeaseObjects {
  private static final String CLUSTER = "kcp.io/cluster";

  /** A lease that exists, and its workspace. */
  record Found(Workspace workspace, LeaseObject lease) {
    Holder holder() {
      return new Holder(workspace.id(), lease.resource().name(), lease.resource().uid(), true);
    }
  }

  private final Installation site;
  private final LeaseKind kind;
  private final Kind<? extends Resource> type;

  /** By path and name. A workspace that cannot have leases has no entry. */
  private final Map<String, Map<String, Found>> byWorkspace = new HashMap<>();

  /** Reads the leases of these workspaces. */
  LeaseObjects(Installation site, LeaseKind kind, Set<String> paths) {
    this.site = site;
    this.kind = kind;
    type = Kind.of(LeaseObject.typeOf(kind));
    Installation.callEach(paths, this::list)
        .forEach(
            (path, leases) ->
                leases.ifPresent(
                    all ->
                        byWorkspace.put(
                            path,
                            all.stream()
                                .collect(
                                    Collectors.toMap(
                                        each -> each.at("/metadata/name").asString(),
                                        each -> found(path, each))))));
  }

  /** By the key in their status, the leases, oldest first. The reference's leases show no value. */
  Map<String, List<Found>> byHolderRef() {
    Map<String, String> paths = new HashMap<>();
    return roots().stream()
        .flatMap(root -> site.list(root + type.path("")).stream())
        .filter(each -> !LeaseObject.isReserved(kind, each.at("/metadata/name").asString()))
        .sorted(Comparator.comparing(each -> each.at("/metadata/creationTimestamp").asString("")))
        .map(each -> found(paths.computeIfAbsent(workspaceOf(each), this::pathOf), each))
        .collect(Collectors.groupingBy(each -> each.lease().holderRef()));
  }

  /** Whether a lease is found at a path. On kcp, the path that it gives itself proves nothing. */
  boolean isAt(String path, Found found) {
    Found there = find(path, found.holder().name());
    return there != null && there.holder().uid().equals(found.holder().uid());
  }

  boolean isServedIn(String path) {
    return byWorkspace.containsKey(path);
  }

  @Nullable Found find(String path, String name) {
    return byWorkspace.getOrDefault(path, Map.of()).get(name);
  }

  /** A workspace's identity. While it has no lease, its path will do. */
  String idOf(String path) {
    return byWorkspace.getOrDefault(path, Map.of()).values().stream()
        .findAny()
        .map(each -> each.workspace().id())
        .orElse(path);
  }

  /** Makes a lease that requests a row's value. */
  Uni<Found> create(String path, Row row, Block value) {
    ObjectNode lease = Json.object().put("apiVersion", type.apiVersion()).put("kind", type.name());
    lease.putObject("metadata").put("name", row.name());
    ObjectNode spec = lease.putObject("spec");
    if (kind == LeaseKind.PORT) {
      spec.put("port", value.first());
    } else {
      spec.put("prefix", value.toString());
    }
    Map.of("purpose", row.purpose(), "parent", row.parent()).entrySet().stream()
        .filter(field -> !field.getValue().isEmpty())
        .forEach(field -> spec.put(field.getKey(), field.getValue()));
    if (!row.cluster().isEmpty()) {
      spec.putObject("clusterRef").put("name", row.cluster());
    }
    return site.admin()
        .api()
        .write(HttpMethod.POST, collection(path), lease, Keying.VERBATIM)
        .map(made -> found(path, made.tree()));
  }

  void delete(Found found) {
    site.admin()
        .send(
            HttpMethod.DELETE,
            collection(found.workspace().path()) + "/" + found.holder().name(),
            Map.of("preconditions", Map.of("uid", found.holder().uid())));
  }

  /** kcp forbids a path that does not exist, and Kubernetes lists any namespace. */
  private Uni<Optional<List<JsonNode>>> list(String path) {
    if (site.onKcp()) {
      return site.listing(collection(path))
          .onFailure(failure -> ApiException.hasCode(failure, 403))
          .recoverWithItem(Optional.empty());
    }
    Uni<Optional<List<JsonNode>>> absent = Uni.createFrom().item(Optional.empty());
    return Names.namespaceOf(path)
        .map(
            name ->
                site.admin()
                    .api()
                    .get(site.providerRoot() + "/api/v1/namespaces", name, Keying.VERBATIM))
        .map(
            read ->
                read.chain(
                    found ->
                        found.isEmpty() || found.get().deleting()
                            ? absent
                            : site.listing(collection(path))))
        .orElse(absent);
  }

  private String collection(String path) {
    return site.onKcp()
        ? Kcp.at(site.providerRoot(), path) + type.path("")
        : site.providerRoot() + type.path(Names.namespaceOf(path).orElseThrow());
  }

  /** The URLs at which all workspaces are listed at once. */
  private List<String> roots() {
    if (!site.onKcp()) {
      return List.of(site.providerRoot());
    }
    String slice = site.providerRoot() + Kcp.SLICE.path("") + "/" + Exported.APPLICATIONS;
    return site.admin()
        .send(HttpMethod.GET, slice, null)
        .at("/status/endpoints")
        .valueStream()
        .map(endpoint -> Kcp.at(endpoint.path("url").asString(), "*"))
        .toList();
  }

  private String pathOf(String id) {
    if (!site.onKcp()) {
      return Names.pathOf(id);
    }
    String url =
        Kcp.at(site.providerRoot(), id) + "/apis/core.kcp.io/v1alpha1/logicalclusters/cluster";
    return site.admin()
        .send(HttpMethod.GET, url, null)
        .at("/metadata/annotations")
        .path("kcp.io/path")
        .asString(id);
  }

  private String workspaceOf(JsonNode lease) {
    JsonNode metadata = lease.path("metadata");
    return (site.onKcp() ? metadata.path("annotations").path(CLUSTER) : metadata.path("namespace"))
        .asString();
  }

  private Found found(String path, JsonNode lease) {
    return new Found(
        new Workspace(workspaceOf(lease), path, true),
        LeaseObject.of(Json.MAPPER.treeToValue(lease, type.type())));
  }
}
