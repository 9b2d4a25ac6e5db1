package kube;

import static java.util.Objects.requireNonNull;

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
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import settings.KcpSettings;
import tools.jackson.databind.JsonNode;

/**
 * Finds each export's endpoints in its slice. A URL is recorded before it is used, and is forgotten
 * only when it shows no bindings or its shard is retired. Confined to {@link Kube}'s context.
 */
final class KcpEndpoints {
  private static final Backoff RETRY = new Backoff(Duration.ofMillis(50), Duration.ofSeconds(10));
  private static final String EVERY_CLUSTER = "/clusters/*";

  private final Kube kube;
  private final KcpSettings settings;
  private final Map<String, Consumer<Endpoints>> followers = new HashMap<>();
  private final Map<String, Set<String>> slices = new HashMap<>();
  private final Map<String, Endpoints> published = new HashMap<>();

  /** Withdrawn URLs that have shown no bindings since the slices last changed. */
  private final Set<String> emptied = new HashSet<>();

  private final List<Cancellable> checks = new ArrayList<>();
  private @Nullable Cancellable sliceWatch;
  private @Nullable Cancellable syncing;
  private boolean listed;
  private boolean stale;
  private int failures;

  KcpEndpoints(Kube kube, KcpSettings settings) {
    this.kube = kube;
    this.settings = settings;
  }

  /** Tells the follower the export's endpoints once they are known, and then each change. */
  void follow(String export, Consumer<Endpoints> follower) {
    followers.put(export, follower);
    if (sliceWatch == null) {
      String url = kube.provider().homeRoot() + Kcp.SLICE.path("");
      sliceWatch = kube.watchUrl(url).subscribe().with(this::observe);
    }
    sync();
  }

  void close() {
    Stream.of(sliceWatch, syncing).filter(Objects::nonNull).forEach(Cancellable::cancel);
    cancelChecks();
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
        kube.report(
            state.availability() == Availability.ABSENT
                ? settings.providerWorkspace()
                    + " is no kcp workspace; check the kubeconfig, and run `tenure install`"
                : state.problem());
      }
    }
    if (listed != wasListed || !before.equals(slices)) {
      cancelChecks();
      emptied.clear();
      sync();
    }
  }

  private Set<String> urlsOf(Stored slice) {
    Set<String> urls = new HashSet<>();
    for (JsonNode endpoint : slice.tree().at("/status/endpoints")) {
      if (EndpointRecord.isUrl(endpoint.path("url"))) {
        urls.add(endpoint.path("url").asString());
      } else {
        kube.report("the endpoint slice " + slice.key().name() + " has an unusable " + endpoint);
      }
    }
    return urls;
  }

  /** Brings the record up to date, then publishes. One runs at a time. */
  private void sync() {
    stale = true;
    if (!listed || syncing != null || kube.closed()) {
      return;
    }
    stale = false;
    String configMaps = kube.home(Kind.of(ConfigMap.class));
    syncing =
        Contexts.delay(kube.vertx(), failures == 0 ? Duration.ZERO : RETRY.delay(failures))
            .chain(() -> kube.api().get(configMaps, EndpointRecord.NAME, Keying.VERBATIM))
            .chain(stored -> record(configMaps, stored.orElse(null)))
            .subscribe()
            .with(this::publish, this::failed);
  }

  private Uni<Map<String, Endpoints>> record(String configMaps, @Nullable Stored stored) {
    Map<String, Set<String>> recorded =
        stored == null ? Map.of() : EndpointRecord.read(stored.tree());
    Map<String, Set<String>> wanted = new TreeMap<>(recorded);
    Map<String, Endpoints> next = new HashMap<>();
    for (String export : followers.keySet()) {
      Set<String> current = slices.getOrDefault(export, Set.of());
      Set<String> withdrawn = new HashSet<>(recorded.getOrDefault(export, Set.of()));
      withdrawn.addAll(published.getOrDefault(export, Endpoints.NONE).all());
      withdrawn.removeIf(url -> current.contains(url) || emptied.contains(url) || isRetired(url));
      Endpoints endpoints = new Endpoints(current, withdrawn);
      next.put(export, endpoints);
      wanted.put(export, new TreeSet<>(endpoints.all()));
    }
    wanted.values().removeIf(Set::isEmpty);
    if (wanted.equals(recorded)) {
      return Uni.createFrom().item(next);
    }
    return kube.api()
        .write(
            stored == null ? HttpMethod.POST : HttpMethod.PUT,
            stored == null ? configMaps : configMaps + "/" + EndpointRecord.NAME,
            EndpointRecord.write(wanted, stored == null ? null : stored.version()),
            Keying.VERBATIM)
        .replaceWith(next);
  }

  private boolean isRetired(String url) {
    return settings.retiredShards().stream().anyMatch(shard -> url.startsWith(shard + "/"));
  }

  private void publish(Map<String, Endpoints> next) {
    syncing = null;
    failures = 0;
    cancelChecks();
    next.forEach(
        (export, endpoints) -> {
          if (!endpoints.equals(published.put(export, endpoints))) {
            requireNonNull(followers.get(export))
                .accept(new Endpoints(roots(endpoints.current()), roots(endpoints.withdrawn())));
          }
          // With no current URL the withdrawn ones stay: only a list can prove that all is gone.
          if (!stale && !endpoints.current().isEmpty()) {
            endpoints.withdrawn().forEach(this::check);
          }
        });
    if (stale) {
      sync();
    }
  }

  private void failed(Throwable failure) {
    syncing = null;
    if (++failures > 2) {
      kube.report("cannot record kcp's endpoints: " + ApiException.advice(failure));
    }
    sync();
  }

  /** Lists a withdrawn URL's bindings until there are none. */
  private void check(String url) {
    Uni<Boolean> unused =
        kube.api()
            .list(url + EVERY_CLUSTER + Kcp.BINDING.path(""), Kcp.KEYING)
            .map(listing -> listing.items().isEmpty())
            .onFailure()
            .invoke(
                failure ->
                    kube.report(
                        "the withdrawn endpoint "
                            + url
                            + " does not answer, so nothing is swept; if its shard is gone for"
                            + " good, name it in kcp.retiredShards"))
            .onFailure()
            .recoverWithItem(false);
    checks.add(
        unused
            .call(none -> Contexts.delay(kube.vertx(), none ? Duration.ZERO : settings.recheck()))
            .repeat()
            .indefinitely()
            .filter(none -> none)
            .toUni()
            .subscribe()
            .with(
                none -> {
                  emptied.add(url);
                  sync();
                }));
  }

  private void cancelChecks() {
    checks.forEach(Cancellable::cancel);
    checks.clear();
  }

  private static Set<String> roots(Set<String> urls) {
    return urls.stream().map(url -> url + EVERY_CLUSTER).collect(Collectors.toUnmodifiableSet());
  }
}
