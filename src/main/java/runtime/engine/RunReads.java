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
import kube.Kind;
import kube.client.ObjectVersion;
import kube.workspaces.Kube;
import runtime.NotCachedException;

/**
 * What one run has read from the server in place of the cache's summaries. The cache is only an
 * optimisation: an object that did not fit is never absent. Confined to the run's event loop.
 */
final class RunReads {
  /** Says which objects to fetch before the reconciler is called again. */
  static final class Missing extends NotCachedException {
    private static final long serialVersionUID = 1;

    final transient Source source;
    final transient List<ObjectVersion> summaries;

    Missing(Source source, List<ObjectVersion> summaries) {
      super(source.kind().name() + " " + summaries.get(0).key() + " did not fit the cache budget");
      this.source = source;
      this.summaries = summaries;
    }
  }

  private static final int AT_ONCE = 8;

  private final Kube kube;
  private final RunMemory.Hold memory;

  /** By uid, each object as the server gave it, or empty if it was gone. */
  private final Map<String, Optional<ObjectVersion>> read = new HashMap<>(0);

  private long bytes;

  RunReads(Kube kube, RunMemory.Hold memory) {
    this.kube = kube;
    this.memory = memory;
  }

  /**
   * The cached objects, whole.
   *
   * @throws NotCachedException if some have yet to be {@link #load}ed
   */
  List<ObjectVersion> whole(Source source, Collection<ObjectVersion> cached) {
    List<ObjectVersion> missing = missing(cached);
    if (!missing.isEmpty()) {
      throw new Missing(source, missing);
    }
    return cached.stream()
        .flatMap(
            one -> one.isWhole() ? Stream.of(one) : requireNonNull(read.get(one.uid())).stream())
        .toList();
  }

  /** The cached objects, whole, reading those that need it. */
  Uni<List<ObjectVersion>> load(Source source, List<ObjectVersion> cached) {
    List<ObjectVersion> missing = missing(cached);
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
        .transformToUni(
            summary ->
                kube.fetch(source.export(), source.kind(), summary.key())
                    .invoke(found -> read.put(summary.uid(), found)))
        .merge(AT_ONCE)
        .collect()
        .last()
        .map(last -> whole(source, cached));
  }

  /** Keeps what was read current: the watch's echo of a write is a summary again. */
  void wrote(ObjectVersion object) {
    read.replace(object.uid(), Optional.of(object));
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

  private List<ObjectVersion> missing(Collection<ObjectVersion> cached) {
    return cached.stream().filter(one -> !one.isWhole() && !read.containsKey(one.uid())).toList();
  }
}
