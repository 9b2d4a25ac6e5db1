package runtime;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Collection;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Function;
import kube.Availability;
import kube.Key;
import kube.Kind;
import kube.RawObject;
import kube.Workspace;
import org.jspecify.annotations.Nullable;
import runtime.engine.WatchOptions;

/**
 * A kind that a controller caches, and which keys its changes wake. Callbacks run on the
 * controller's event loop; one that throws is logged and the watch goes on. Build it on one thread,
 * for one controller.
 */
public interface Watch<R> {
  /** Turns an object in a workspace into keys. */
  @FunctionalInterface
  interface Mapper<R> {
    /** The keys to wake. {@link Key#named} gives one beside the object. */
    Collection<Key> keys(R object, Workspace workspace);
  }

  /** Turns a change into keys. Before a create and after a delete there is no object. */
  @FunctionalInterface
  interface ChangeMapper<R> {
    /** The keys to wake. At most one of the two versions is null. */
    Collection<Key> keys(@Nullable R before, @Nullable R after, Workspace workspace);
  }

  /** Sees every create, update and delete before it is mapped. */
  @FunctionalInterface
  interface Observer<R> {
    /** With {@code gone}, the object has been deleted and this is its last version. */
    void observe(R object, Workspace workspace, boolean gone);
  }

  /** Watches a kind that has a Java type. An object that cannot be decoded wakes nothing. */
  static <R extends HasMetadata> Watch<R> of(Class<R> type) {
    return new WatchOptions<>(() -> Kind.of(type), object -> object.as(type));
  }

  /** Watches a kind undecoded, so that malformed objects are seen too. */
  static Watch<RawObject> raw(Kind<?> kind) {
    return new WatchOptions<>(() -> kind, object -> object);
  }

  /**
   * Takes the objects from this APIExport. Default: an {@code Exported} type's, else the
   * controller's.
   */
  Watch<R> in(String otherExport);

  /**
   * Lists and caches only the objects that meet a label selector, such as {@code app=web}. Lists
   * and indexes then have only those, and any other is read from the server when it is asked for by
   * name. An object that leaves the selector is told of as a last update, not as a deletion.
   */
  Watch<R> labels(String selector);

  /** The same with a field selector, such as {@code type=kubernetes.io/tls}. */
  Watch<R> fields(String selector);

  /**
   * Lists and caches only metadata, which is then all that the callbacks may rely on. A run still
   * gets whole objects, each read from the server.
   */
  Watch<R> metadataOnly();

  /**
   * Lets runs start although the kind is not installed or may not be listed. While it is forbidden,
   * reading it fails; {@link View#availability} tells.
   */
  Watch<R> optional();

  /** The same, and calls back whenever the kind's availability changes. */
  Watch<R> optional(BiConsumer<Availability, Loop> listener);

  /** Shows each change to an observer, before {@link #changed} and the mappers see it. */
  Watch<R> observe(Observer<R> first);

  /** Maps an update only if the test, given the old and the new object, passes. */
  Watch<R> changed(BiPredicate<R, R> test);

  /** Files each object under values that {@link View#byIndex} looks up in constant time. */
  Watch<R> index(String name, Function<R, Collection<String>> values);

  /** Wakes the keys of the old and of the new object. */
  Watch<R> map(Mapper<R> keysOf);

  /** Wakes the keys that a comparison of old and new gives. */
  Watch<R> mapChange(ChangeMapper<R> keysOf);

  /**
   * Wakes the objects that a {@link ControllerBuilder#index} has under the old or the new object's
   * value, in its workspace. A cluster-scoped object on Kubernetes wakes them in every namespace.
   */
  Watch<R> mapByIndex(String index, Function<R, @Nullable String> value);

  /** Only keeps the kind cached, indexed and observed; its changes wake nothing. */
  Watch<R> wakeNothing();
}
