package runtime;

import api.Exported;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import kube.Key;
import kube.Workspace;

/**
 * Describes a controller; {@link #reconcile} registers it. Everything given here is called on the
 * controller's event loop.
 */
public interface ControllerBuilder<T extends HasMetadata> {
  /**
   * On kcp, serves the workspaces that bind this APIExport; on Kubernetes it selects nothing. It is
   * required unless the type is annotated {@link Exported}.
   */
  ControllerBuilder<T> export(String export);

  /** The name sent with every write. Default: {@code socialweb.computer/<controller>}. */
  ControllerBuilder<T> fieldManager(String manager);

  /** Is added before the first reconcile, and removed once that of a deleting object succeeds. */
  ControllerBuilder<T> finalizer(String finalizer);

  /** The delays after a key's failures. Default: 500 ms, doubling to 5 min. */
  ControllerBuilder<T> backoff(Duration base, Duration max);

  /**
   * The most reconciles in flight. They share one event loop, so thousands are fine. Default 16.
   */
  ControllerBuilder<T> workers(int workers);

  /**
   * More reconciles that may start while all workers are busy, each in a workspace that has none in
   * flight, so that tenants whose runs stall hold up nobody else. Default: 16, or none if {@link
   * #workers} is set.
   */
  ControllerBuilder<T> spareWorkers(int spares);

  /**
   * The most of those that one workspace may have, so that its backlog leaves room. Default: all.
   */
  ControllerBuilder<T> workersPerWorkspace(int most);

  /** The deadline of one run. Default: {@code timeouts.run}. */
  ControllerBuilder<T> timeout(Duration timeout);

  /** Owns only these top-level status fields, instead of the whole status. */
  ControllerBuilder<T> sharedStatus(String... fields);

  /** Never sets or removes these dotted status paths. */
  ControllerBuilder<T> foreignStatus(String... paths);

  /** Also runs when someone else changes only an object's status or metadata. */
  ControllerBuilder<T> onAnyChange();

  /** Serves only the workspaces that pass, within the runtime's own scope. */
  ControllerBuilder<T> inWorkspaces(Predicate<Workspace> test);

  /** The same with a test that takes time. Its failure is a failed run. */
  ControllerBuilder<T> inWorkspacesAsync(Function<Workspace, Uni<Boolean>> test);

  /** Runs unsharded, on the replica that holds the state directory and nowhere else. */
  ControllerBuilder<T> hostBound();

  /** Reconciles only the objects that pass, and deleting ones that carry the finalizer. */
  ControllerBuilder<T> only(Predicate<T> test);

  /**
   * Is called when a key has no object, with the uid last seen under it if there was one. It may
   * repeat, a failure is retried, and it comes before the first reconcile of a successor. Objects
   * deleted while no replica ran give no call.
   */
  ControllerBuilder<T> gone(BiFunction<Optional<String>, Request, Uni<?>> cleanUp);

  /** Wakes an object whenever a child that it controls changes. See {@link Request#own}. */
  ControllerBuilder<T> owns(Class<? extends HasMetadata> childType);

  /** Wakes the keys that the mapper gives for each create, update and delete of a kind. */
  <R extends HasMetadata> ControllerBuilder<T> watches(Class<R> other, Watch.Mapper<R> mapper);

  /** The general form, with another export, filters, indexes or an optional kind. */
  ControllerBuilder<T> watches(Watch<?> watch);

  /** Lets a workspace's runs read, with {@link Request#elsewhere}, at and below these paths too. */
  ControllerBuilder<T> readsUnder(Function<Workspace, Collection<String>> roots);

  /** Queues each key of a stream, from registration until the stream or the runtime ends. */
  ControllerBuilder<T> events(Multi<Key> keys);

  /** The same for signals that are mapped to keys. The cause is what a key's history shows. */
  <S> ControllerBuilder<T> forward(
      String cause, Multi<S> signals, Function<S, Collection<Key>> keysOf);

  /**
   * Is called as the controller's verticle starts, before any watch delivers; timers and consumers
   * made in it end with the verticle. Runs wait for its result, and a failure is tried again.
   */
  ControllerBuilder<T> onStart(Function<Loop, Uni<?>> start);

  /**
   * Registers the controller. Call it last.
   *
   * @throws IllegalArgumentException naming the controller and the cause, with nothing registered
   */
  Controller<T> reconcile(Reconciler<T> reconciler);
}
