package runtime.engine;

import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kube.Key;
import kube.Kind;
import kube.client.ObjectVersion;

/** A run's reads: from the cache where that can answer, and otherwise from the server. */
final class ObjectReader {
  private final RunAccess access;

  /** The uids that this run has deleted, which the cache shows until the watch catches up. */
  private final Set<String> deleted = new HashSet<>(0);

  ObjectReader(RunAccess access) {
    this.access = access;
  }

  void deleted(String uid) {
    deleted.add(uid);
  }

  boolean hasDeleted(String uid) {
    return deleted.contains(uid);
  }

  Uni<Optional<ObjectVersion>> read(Kind<?> kind, Key key) {

    Source source = access.sources.find(kind);
    if (source == null) {
      return fetch(kind, key);
    }
    source.requireReadable(key.workspace());
    ObjectVersion cached = source.cache().get(key);
    if (cached == null) {
      return source.isSelective() ? fetch(kind, key) : Uni.createFrom().item(Optional.empty());
    }
    return deleted.contains(cached.uid())
        ? fetch(kind, key)
        : access.run.reads().load(source, List.of(cached)).map(found -> found.stream().findAny());
  }

  Uni<Optional<ObjectVersion>> fetch(Kind<?> kind, Key key) {
    return access
        .kube
        .api()
        .get(access.collection(kind, key), key.name(), (cluster, namespace, name) -> key);
  }

  Uni<List<ObjectVersion>> list(Kind<?> kind) {
    String workspace = access.sources.locate(kind, access.workspace.id(), "", "").workspace();
    Source source = access.sources.find(kind);
    if (source != null) {
      source.requireReadable(workspace);
      return access.run.reads().load(source, List.copyOf(source.cache().in(workspace)));
    }
    List<ObjectVersion> all = new ArrayList<>();
    Consumer<ObjectVersion> keep =
        object -> {
          access.run.reads().count(kind, object.size());
          all.add(object);
        };
    String collection = access.collection(kind, Key.of(workspace, ""));
    return access.kube.api().list(collection, access.kube.provider(), false, keep).replaceWith(all);
  }

  /** The cached children of the reconciled object. Those of a metadata-only watch are not whole. */
  Uni<List<ObjectVersion>> children(Source source) {
    String uid = access.self().uid();
    String workspace = access.sources.searchedFrom(access.workspace.id());
    Cache cache = source.cache();
    List<ObjectVersion> filed = cache.filed(WatchOptions.OWNER_INDEX, workspace, uid);
    return access
        .run
        .reads()
        .load(source, cache.summaries(workspace))
        .map(
            unfiled ->
                Stream.concat(
                        filed.stream(),
                        unfiled.stream()
                            .filter(one -> cache.belongs(one, WatchOptions.OWNER_INDEX, uid)))
                    .filter(child -> !deleted.contains(child.uid()))
                    .toList());
  }
}
