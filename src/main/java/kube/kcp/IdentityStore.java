package kube.kcp;

import static java.util.Objects.requireNonNull;

import api.Resource;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import kube.Kind;
import kube.client.Keying;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Buckets;
import util.Contexts;
import util.Json;
import util.Retrying;
import util.Urls;

/**
 * Keeps each cluster's {@link KcpIdentity} in ConfigMaps of the home namespace, so that a restart
 * takes no cluster for another and needs no shard to be up to know a path. They are read once, and
 * each replica then writes what it sees change. Confined to {@link Kube}'s context.
 */
final class IdentityStore {
  static final String LABEL = Resource.GROUP + "/identities";
  private static final String VERSION = "1";
  private static final int PAGES = 32;

  /** A workspace binds several exports in a row, and one write should cover them. */
  private static final Duration LINGER = Duration.ofMillis(200);

  /**
   * One cluster's new identity.
   *
   * @param dropped the uids of the bindings that are known to be gone
   */
  private record Edit(@Nullable KcpIdentity identity, Set<String> dropped) {}

  private final Kube kube;
  private final Map<String, Edit> edits = new HashMap<>();
  private final Retrying writer;

  IdentityStore(Kube kube) {
    this.kube = kube;
    writer =
        kube.problems()
            .retrying(
                "cannot record the workspaces' identities",
                () -> Contexts.delay(kube.vertx(), LINGER).chain(this::flush));
  }

  /**
   * Reads every identity. What cannot be read is an error: ignoring it could let a name be taken.
   */
  Uni<Map<String, KcpIdentity>> load() {
    return kube.api()
        .list(collection() + "?labelSelector=" + Urls.escape(LABEL), Keying.VERBATIM)
        .map(
            pages -> {
              Map<String, KcpIdentity> all = new HashMap<>();
              pages.items().forEach(page -> all.putAll(read(page.tree())));
              return all;
            });
  }

  void changed(String cluster, @Nullable KcpIdentity before, @Nullable KcpIdentity after) {
    Edit earlier = edits.get(cluster);
    Set<String> dropped = new HashSet<>(earlier == null ? Set.of() : earlier.dropped());
    dropped.addAll(before == null ? Set.of() : before.bindings().keySet());
    dropped.removeAll(after == null ? Set.of() : after.bindings().keySet());
    edits.put(cluster, new Edit(after, dropped));
    writer.request();
  }

  /** Makes one last attempt to write what is left. */
  Future<?> close() {
    writer.cancel();
    return edits.isEmpty()
        ? Future.succeededFuture()
        : Contexts.future(flush()).timeout(1, TimeUnit.SECONDS).otherwiseEmpty();
  }

  private Uni<Void> flush() {
    Map<String, Map<String, Edit>> byPage = new HashMap<>();
    edits.forEach(
        (cluster, edit) ->
            byPage
                .computeIfAbsent(
                    "tenure-identities-" + Buckets.of(cluster) % PAGES, page -> new HashMap<>())
                .put(cluster, edit));
    return Multi.createFrom()
        .iterable(byPage.entrySet())
        .onItem()
        .transformToUni(page -> write(page.getKey(), page.getValue()))
        .collectFailures()
        .merge(4)
        .onItem()
        .ignoreAsUni();
  }

  private Uni<Void> write(String name, Map<String, Edit> some) {
    return kube.editConfigMap(
            name,
            stored -> {
              Map<String, KcpIdentity> before = stored == null ? Map.of() : read(stored);
              Map<String, KcpIdentity> after = new TreeMap<>(before);
              some.forEach((cluster, edit) -> after.compute(cluster, (c, old) -> merge(old, edit)));
              return after.equals(before) ? null : page(after);
            })
        .invoke(() -> some.forEach(edits::remove));
  }

  /** Replicas follow different exports and see changes at different times, so bindings add up. */
  private static @Nullable KcpIdentity merge(@Nullable KcpIdentity stored, Edit edit) {
    KcpIdentity ours = edit.identity();
    Map<String, String> bindings = new HashMap<>(stored == null ? Map.of() : stored.bindings());
    bindings.keySet().removeAll(edit.dropped());
    if (stored == null || bindings.isEmpty()) {
      return ours;
    } else if (ours == null) {
      return new KcpIdentity(stored.shard(), stored.path(), stored.workspace(), bindings);
    } else if (!ours.workspace().equals(stored.workspace())) {
      boolean behind =
          !ours.isProven() && !Collections.disjoint(bindings.keySet(), ours.bindings().keySet());
      return behind ? stored : ours;
    }
    bindings.putAll(ours.bindings());
    return new KcpIdentity(ours.shard(), ours.path(), ours.workspace(), bindings);
  }

  static ObjectNode page(Map<String, KcpIdentity> identities) {
    ObjectNode page = Json.object();
    page.withObject("/metadata/labels").put(LABEL, VERSION);
    page.putObject("data").put("clusters", Json.tree(identities).toString());
    return page;
  }

  static Map<String, KcpIdentity> read(JsonNode page) {
    String problem = "is not of format version " + VERSION;
    try {
      if (page.at("/metadata/labels").path(LABEL).asString("").equals(VERSION)) {
        return requireNonNull(
            Json.MAPPER
                .readerForMapOf(KcpIdentity.class)
                .readValue(page.at("/data/clusters").asString("")));
      }
    } catch (JacksonException e) {
      problem = "is damaged";
    }
    throw new IllegalStateException(
        "the ConfigMap %s in the home namespace %s; restore or delete it"
            .formatted(page.at("/metadata/name").asString(), problem));
  }

  private String collection() {
    return kube.home(Kind.of(ConfigMap.class));
  }
}
