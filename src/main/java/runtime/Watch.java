package runtime;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kube.Availability;
import kube.Key;
import kube.Kind;
import kube.Stored;
import kube.Workspace;
import org.jspecify.annotations.Nullable;

/**
 * A kind that a controller caches, and which keys its changes wake. Callbacks run on the
 * controller's event loop; one that throws is logged and the watch goes on.
 */
public final class Watch<R> {
  /** Turns an object in a workspace into keys. */
  @FunctionalInterface
  public interface Mapper<R> {
    Collection<Key> keys(R object, Workspace workspace);
  }

  /** Turns a change into keys. Before a create and after a delete there is no object. */
  @FunctionalInterface
  public interface ChangeMapper<R> {
    Collection<Key> keys(@Nullable R before, @Nullable R after, Workspace workspace);
  }

  /** Sees every create, update and delete before it is mapped. */
  @FunctionalInterface
  public interface Observer<R> {
    void observe(R object, Workspace workspace, boolean gone);
  }

  final Supplier<Kind<?>> kind;
  final Function<Stored, R> decoder;
  final Map<String, Function<Stored, Collection<String>>> indexes = new HashMap<>();
  @Nullable String export;
  boolean optional;
  boolean silent;
  @Nullable Observer<R> observer;
  BiPredicate<R, R> changed = (before, after) -> true;
  @Nullable ChangeMapper<R> mapper;
  BiConsumer<Availability, Loop> onAvailability = (availability, loop) -> {};

  private Watch(Supplier<Kind<?>> kind, Function<Stored, R> decoder) {
    this.kind = kind;
    this.decoder = decoder;
  }

  public static <R extends HasMetadata> Watch<R> of(Class<R> type) {
    return new Watch<>(() -> Kind.of(type), stored -> stored.as(type));
  }

  /** Watches a kind undecoded, so that malformed objects are seen too. */
  public static Watch<Stored> raw(Kind<?> kind) {
    return new Watch<>(() -> kind, stored -> stored);
  }

  /**
   * Takes the objects from this APIExport. Default: an {@code Exported} type's, else the
   * controller's.
   */
  public Watch<R> in(String otherExport) {
    export = otherExport.strip();
    return this;
  }

  /** Lets runs start although the kind is not installed or may not be listed. */
  public Watch<R> optional() {
    optional = true;
    return this;
  }

  /** The same, and calls back whenever the kind's availability changes. */
  public Watch<R> optional(BiConsumer<Availability, Loop> listener) {
    onAvailability = listener;
    return optional();
  }

  public Watch<R> observe(Observer<R> first) {
    observer = first;
    return this;
  }

  /** Maps an update only if the test, given the old and the new object, passes. */
  public Watch<R> changed(BiPredicate<R, R> test) {
    changed = test;
    return this;
  }

  /** Files each object under values that {@link View#byIndex} looks up in constant time. */
  public Watch<R> index(String name, Function<R, Collection<String>> values) {
    indexes.put(name, stored -> values.apply(decoder.apply(stored)));
    return this;
  }

  /** Wakes the keys of the old and of the new object. */
  public Watch<R> map(Mapper<R> keysOf) {
    mapper =
        keysOf == null
            ? null
            : (before, after, workspace) ->
                Stream.of(before, after)
                    .filter(Objects::nonNull)
                    .flatMap(object -> keysOf.keys(object, workspace).stream())
                    .toList();
    return this;
  }

  /** Wakes the keys that a comparison of old and new gives. */
  public Watch<R> mapChange(ChangeMapper<R> keysOf) {
    mapper = keysOf;
    return this;
  }

  /** Only keeps the kind cached, indexed and observed; its changes wake nothing. */
  public Watch<R> wakeNothing() {
    silent = true;
    return this;
  }
}
