package runtime.engine;

import static java.util.Objects.requireNonNull;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import kube.Key;
import kube.Kind;
import kube.client.ObjectVersion;
import kube.workspaces.Kube;
import runtime.NotCachedException;

/**
 * What one run has read from the server because the cache lacks it: objects that did not fit, those
 * of a metadata-only watch, and those outside a selector. Confined to the run's event loop.
 */
final class RunReads {
  /** Says what to fetch before the reconciler is called again. */
  static final class Missing extends NotCachedException {
    private static final long serialVersionUID = 1;

    final transient Uni<?> load;

    Missing(Source source, Key first, Uni<?> load) {
      super(source.kind().name() + " " + first + " is not in the cache");
      this.load = load;
    }
  }

  private record Place(Source source, Key key) {}

  private static final int AT_ONCE = 8;

  private final Kube kube;
  private final RunMemory.Hold memory;

  /** Each object as the server gave it, or empty if there was none. */
  private final Map<Place, Optional<ObjectVersion>> read = new HashMap<>(0);

  private long bytes;

  RunReads(Kube kube, RunMemory.Hold memory) {
    this.kube = kube;
    this.memory = memory;
  }

  /**
   * One object, whole.
   *
   * @throws NotCachedException if it has yet to be read
   */
  Optional<ObjectVersion> one(Source source, Key key) {
    ObjectVersion cached = source.cache().get(key);
    if (cached != null) {
      return whole(source, List.of(cached)).stream().findAny();
    } else if (!source.isSelective()) {
      return Optional.empty();
    }
    Optional<ObjectVersion> found = read.get(new Place(source, key));
    if (found == null) {
      throw new Missing(source, key, fetch(source, key, 0));
    }
    return found;
  }

  /**
   * The cached objects, whole.
   *
   * @throws NotCachedException if some have yet to be {@link #load}ed
   */
  List<ObjectVersion> whole(Source source, Collection<ObjectVersion> cached) {
    List<ObjectVersion> missing = missing(source, cached);
    if (!missing.isEmpty()) {
      throw new Missing(
          source, missing.get(0).key(), Uni.createFrom().deferred(() -> load(source, missing)));
    }
    return cached.stream()
        .flatMap(
            one ->
                source.holdsWhole(one)
                    ? Stream.of(one)
                    : requireNonNull(read.get(new Place(source, one.key()))).stream())
        .toList();
  }

  /** The cached objects, whole, reading those that need it. */
  Uni<List<ObjectVersion>> load(Source source, List<ObjectVersion> cached) {
    List<ObjectVersion> missing = missing(source, cached);
    if (missing.isEmpty()) {
      return Uni.createFrom().item(whole(source, cached));
    }
    long size = missing.stream().mapToLong(ObjectVersion::size).sum();
    count(source.kind(), size);
    return memory
        .take(size)
        .onItem()
        .transformToMulti(room -> Multi.createFrom().iterable(missing))
        .onItem()
        .transformToUni(summary -> fetch(source, summary.key(), summary.size()))
        .merge(AT_ONCE)
        .collect()
        .last()
        .map(last -> whole(source, cached));
  }

  private Uni<Optional<ObjectVersion>> fetch(Source source, Key key, int counted) {
    return kube.fetch(source.export(), source.kind(), key)
        .invoke(
            found -> {
              count(source.kind(), Math.max(0, found.map(ObjectVersion::size).orElse(0) - counted));
              read.put(new Place(source, key), found);
            });
  }

  /** Keeps what was read current: the watch's echo of a write is not whole either. */
  void wrote(Source source, ObjectVersion object) {
    if (!read.isEmpty()) {
      read.replace(new Place(source, object.key()), Optional.of(object));
    }
  }

  /** Waits until there is room to work on an object that is cached whole. */
  Uni<Void> makeRoomFor(ObjectVersion object) {
    return memory.take(object.size());
  }

  /** Counts bytes that the run reads, and fails it past the limit. */
  void count(Kind<?> kind, long more) {
    bytes += more;
    if (bytes > RunMemory.PER_RUN) {
      throw new IllegalStateException(
          "one run may read %d MiB, an eighth of the heap, and the workspace's %s are more"
              .formatted(RunMemory.PER_RUN >> 20, kind));
    }
  }

  void release() {
    memory.release();
  }

  private List<ObjectVersion> missing(Source source, Collection<ObjectVersion> cached) {
    return cached.stream()
        .filter(one -> !source.holdsWhole(one) && !read.containsKey(new Place(source, one.key())))
        .toList();
  }
}
