package runtime.engine;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import kube.Availability;
import kube.Key;
import kube.Kind;
import kube.RawObject;
import kube.UndecodableException;
import kube.client.ObjectVersion;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import runtime.Loop;
import runtime.View;

/** A {@link View} of a controller's caches, as one run or its {@link Loop} may read them. */
public final class CacheView implements View {
  private static final Logger LOG = LoggerFactory.getLogger(CacheView.class);

  private final Sources sources;

  private final RunReads reads;
  private final Function<String, @Nullable String> workspaceIn;

  /** The function gives the workspace's identity in an export, if it has one. */
  CacheView(Sources sources, RunReads reads, Function<String, @Nullable String> workspaceIn) {

    this.sources = sources;

    this.reads = reads;
    this.workspaceIn = workspaceIn;
  }

  @Override
  public <R extends HasMetadata> Optional<R> get(Class<R> type, String name) {
    return get(type, "", name);
  }

  @Override
  public <R extends HasMetadata> Optional<R> get(Class<R> type, String namespace, String name) {
    return stored(Kind.of(type), namespace, name).map(stored -> stored.as(type));
  }

  @Override
  public <R extends HasMetadata> List<R> list(Class<R> type) {
    return decode(stored(Kind.of(type)), type);
  }

  @Override
  public <R extends HasMetadata> List<R> byIndex(Class<R> type, String index, String value) {
    Source source = sources.require(Kind.of(type));
    String id = workspaceOf(source);
    if (id == null) {
      return List.of();
    }
    Cache cache = source.cache();
    List<ObjectVersion> found = new ArrayList<>(reads.whole(source, cache.filed(index, id, value)));
    reads.whole(source, cache.summaries(id)).stream()
        .filter(object -> cache.belongs(object, index, value))
        .forEach(found::add);
    return decode(found, type);
  }

  @Override
  public List<RawObject> raw(Kind<?> kind) {
    return Collections.unmodifiableList(stored(kind));
  }

  private List<ObjectVersion> stored(Kind<?> kind) {
    Source source = sources.require(kind);
    String id = workspaceOf(source);
    return id == null ? List.of() : reads.whole(source, source.cache().in(id));
  }

  @Override
  public Optional<RawObject> raw(Kind<?> kind, String name) {
    return stored(kind, "", name).map(RawObject.class::cast);
  }

  private Optional<ObjectVersion> stored(Kind<?> kind, String namespace, String name) {
    Source source = sources.require(kind);
    String id = workspaceIn.apply(source.export());
    if (id == null) {
      return Optional.empty();
    }
    Key key = sources.locate(kind, id, namespace, name);
    source.requireReadable(key.workspace());
    return reads.one(source, key);
  }

  @Override
  public Availability availability(Kind<?> kind) {
    return sources.require(kind).availability();
  }

  /** Where a list of the kind is taken from, or null if the view's workspace does not exist. */
  private @Nullable String workspaceOf(Source source) {
    String id = workspaceIn.apply(source.export());
    if (id == null) {
      return null;
    }
    String listed = sources.locate(source.kind(), id, "", "").workspace();
    source.requireReadable(listed);
    return listed;
  }

  static <R> List<R> decode(List<ObjectVersion> objects, Class<R> type) {
    List<R> decoded = new ArrayList<>();
    for (ObjectVersion object :
        objects.stream().sorted(Comparator.comparing(o -> o.key().name())).toList()) {
      try {
        decoded.add(object.as(type));
      } catch (UndecodableException e) {
        LOG.debug("Left out of a list: {}", e.getMessage());
      }
    }
    return decoded;
  }
}
