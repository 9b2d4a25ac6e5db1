package kube.kcp;

import static java.util.Objects.requireNonNull;

import api.Exported;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import kube.Availability;
import kube.client.ObjectVersion;
import kube.watch.Endpoints;
import kube.watch.Update;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;
import settings.KcpSettings;
import tools.jackson.databind.JsonNode;
import util.Retrying;

/**
 * Finds each export's endpoints in its slice. A URL is recorded before it is used, and is forgotten
 * only when nothing can be left there or its shard is retired. Confined to {@link Kube}'s context.
 */
final class KcpEndpoints {
  private static final String EVERY_CLUSTER = "/clusters/*";

  private final Kube kube;
  private final KcpSettings settings;
  private final Map<String, Consumer<Endpoints>> followers = new HashMap<>();
  private final Map<String, Set<String>> slices = new HashMap<>();
  private final Map<String, Set<String>> published = new HashMap<>();

  /** Withdrawn URLs that have been found unused since the slices last changed. */
  private final Set<String> unused = new HashSet<>();

  private final Retrying sync;
  private @Nullable Cancellable sliceWatch;
  private Update.State slicesState = Update.State.LOADING;
  private boolean listed;
  private volatile boolean hadPolicyExport;

  KcpEndpoints(Kube kube, KcpSettings settings) {
    this.kube = kube;
    this.settings = settings;
    sync = kube.problems().retrying("cannot record kcp's endpoints", this::record);
  }

  /** Tells the follower the export's endpoints once they are known, and then after each change. */
  void follow(String export, Consumer<Endpoints> follower) {
    followers.put(export, follower);
    if (sliceWatch == null) {
      String url = kube.provider().homeRoot() + Kcp.SLICE.path("");
      sliceWatch = kube.watchUrl(url).subscribe().with(this::observe);
    }
    sync.request();
  }

  /** The name that an export has in this installation. */
  String nameOf(String export) {
    return Kcp.installedName(export, slices::containsKey);
  }

  /** Whether the first list had {@link Exported#POLICY}. Safe from any thread. */
  boolean hadPolicyExport() {
    return hadPolicyExport;
  }

  /** Forgets a withdrawn endpoint at which no workspace is left. */
  void forget(String root) {
    if (unused.add(root.substring(0, root.length() - EVERY_CLUSTER.length()))) {
      sync.request();
    }
  }

  void close() {
    sync.cancel();
    if (sliceWatch != null) {
      sliceWatch.cancel();
    }
  }

  private void observe(List<Update> updates) {
    Map<String, Set<String>> before = Map.copyOf(slices);
    boolean wasListed = listed;
    for (Update update : updates) {
      if (update instanceof Update.Put put) {
        slices.put(put.object().key().name(), urlsOf(put.object()));
      } else if (update instanceof Update.Removed removed) {
        slices.remove(removed.object().key().name());
      } else if (update instanceof Update.State state) {
        listed |= state.availability() == Availability.LISTED;
        String advice = " is no kcp workspace; check the kubeconfig, and run `tenure install`";
        slicesState =
            state.availability() == Availability.ABSENT
                ? new Update.State(
                    Availability.LOADING, settings.providerWorkspace() + advice, Set.of())
                : state;
        kube.problems().report(slicesState.problem());
      }
    }
    if (!wasListed) {
      hadPolicyExport = slices.containsKey(Exported.POLICY);
    }
    if (listed != wasListed || !before.equals(slices)) {
      unused.clear();
      sync.request();
    }
  }

  /** Why the endpoints are not known yet; empty while nothing has gone wrong. */
  String problem() {
    return slicesState.problem();
  }

  private Set<String> urlsOf(ObjectVersion slice) {
    JsonNode json = slice.tree();
    String name = "the endpoint slice " + slice.key().name();
    for (JsonNode condition : json.at("/status/conditions")) {
      if (condition.path("status").asString("").equals("False")) {
        kube.problems()
            .report(
                "kcp does not keep %s up to date, so new shards may be missed: %s"
                    .formatted(name, condition.path("message").asString("")));
      }
    }
    Set<String> urls = new HashSet<>();
    for (JsonNode endpoint : json.at("/status/endpoints")) {
      if (EndpointRecord.isUrl(endpoint.path("url"))) {
        urls.add(endpoint.path("url").asString());
      } else {
        kube.problems().report(name + " has an unusable " + endpoint);
      }
    }
    return urls;
  }

  /** Brings the record up to date, then publishes. */
  private Uni<?> record() {
    if (!listed) {
      return Uni.createFrom().voidItem();
    }
    Map<String, Endpoints> next = new HashMap<>();
    return kube.editConfigMap(
            EndpointRecord.NAME,
            stored -> {
              Map<String, Set<String>> recorded =
                  stored == null ? Map.of() : EndpointRecord.read(stored);
              Map<String, Set<String>> wanted = new TreeMap<>(recorded);
              followers.keySet().forEach(export -> next.put(export, decide(export, wanted)));
              wanted.values().removeIf(Set::isEmpty);
              return wanted.equals(recorded) ? null : EndpointRecord.write(wanted);
            })
        .invoke(
            () -> next.forEach((export, now) -> requireNonNull(followers.get(export)).accept(now)));
  }

  private Endpoints decide(String export, Map<String, Set<String>> record) {
    String name = nameOf(export);
    Set<String> current = slices.getOrDefault(name, Set.of());
    Set<String> withdrawn = new HashSet<>(record.getOrDefault(name, Set.of()));
    withdrawn.addAll(published.getOrDefault(export, Set.of()));
    withdrawn.removeIf(url -> current.contains(url) || unused.contains(url) || isRetired(url));
    Set<String> all = new TreeSet<>(current);
    all.addAll(withdrawn);
    record.put(name, all);
    published.put(export, all);
    String missing =
        "%s has no export %s; create it, or for one of Tenure's own run `tenure install`"
            .formatted(settings.providerWorkspace(), name);
    return new Endpoints(
        roots(current),
        roots(withdrawn),
        Map.of(),
        slices.containsKey(name) ? null : new Update.State(Availability.ABSENT, missing, Set.of()));
  }

  private boolean isRetired(String url) {
    return settings.retiredShards().contains(Endpoints.shardOf(url));
  }

  private static Set<String> roots(Set<String> urls) {
    return urls.stream().map(url -> url + EVERY_CLUSTER).collect(Collectors.toUnmodifiableSet());
  }
}
