package runtime;

import api.Exported;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import kube.Key;
import kube.Workspace;
import org.jspecify.annotations.Nullable;

/**
 * Describes a controller; {@link #reconcile} registers it. Use it from one thread, before Tenure is
 * deployed. Everything given here is called on the controller's event loop.
 */
public interface ControllerBuilder<T extends HasMetadata> {
  /**
   * On kcp, serves the workspaces that bind this APIExport, and is required unless the type is
   * annotated {@link Exported}. On Kubernetes it is not needed.
   */
  ControllerBuilder<T> export(String export);

  /**
   * The name under which the server records the fields that the controller writes. Default: {@code
   * socialweb.computer/<controller>}. Edits and patches are recorded under it with {@code /edit}.
   */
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

  /**
   * Owns only these top-level status fields, instead of the whole status.
   *
   * @throws IllegalArgumentException if there are none
   */
  ControllerBuilder<T> sharedStatus(String... fields);

  /** Never sets or removes these dotted status paths. */
  ControllerBuilder<T> foreignStatus(String... paths);

  /**
   * Gives the status to write when the reconciler fails, throws or times out, or null for none. The
   * run still counts as failed and is retried. A conflict does not call it. Tenants read the
   * status, so choose what it tells of the failure.
   */
  ControllerBuilder<T> errorStatus(BiFunction<T, Throwable, @Nullable Object> status);

  /** Also runs when someone else changes only an object's status or metadata. */
  ControllerBuilder<T> onAnyChange();

  /** Serves only the workspaces that pass, within the runtime's own scope. */
  ControllerBuilder<T> inWorkspaces(Predicate<Workspace> test);

  /** The same with a test that takes time. Its failure is a failed run. */
  ControllerBuilder<T> inWorkspacesAsync(Function<Workspace, Uni<Boolean>> test);

  /** Runs unsharded, on the replica that holds the state directory and nowhere else. */
  ControllerBuilder<T> hostBound();

  /**
   * Lists, caches and reconciles only the objects that meet a label selector, such as {@code
   * app=web,tier in (a,b)}. One that leaves it is not gone, and keeps its finalizer.
   */
  ControllerBuilder<T> labels(String selector);

  /** The same with a field selector, of the fields that the server offers for the kind. */
  ControllerBuilder<T> fields(String selector);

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

  /** The same with a watch that has selectors or other options. It needs no mapper. */
  ControllerBuilder<T> owns(Watch<?> children);

  /**
   * Files each object of the controller's kind under values, for {@link Watch#mapByIndex} and
   * {@link View#byIndex}.
   */
  ControllerBuilder<T> index(String name, Function<T, Collection<String>> values);

  /**
   * Wakes an object whenever the one that it names is created, changed or deleted. That is one of
   * the watched kind in the same workspace or, on Kubernetes, a cluster-scoped one.
   *
   * @param name gives null for an object that refers to none
   */
  <R extends HasMetadata> ControllerBuilder<T> refersTo(
      Watch<R> watch, Function<T, @Nullable String> name);

  /** Wakes the keys that the mapper gives for each create, update and delete of a kind. */
  <R extends HasMetadata> ControllerBuilder<T> watches(Class<R> other, Watch.Mapper<R> mapper);

  /** The general form, with another export, filters, indexes or an optional kind. */
  ControllerBuilder<T> watches(Watch<?> watch);

  /**
   * Lets a workspace's runs read, with {@link Request#elsewhere}, at and below these paths too. The
   * kinds of the controller's watches are then also cached where Tenure does not serve.
   */
  ControllerBuilder<T> readsUnder(Function<Workspace, Collection<String>> roots);

  /**
   * Lets runs in a Kubernetes namespace read a cluster-scoped kind, which they otherwise may not.
   * On kcp such objects are part of the workspace, and need no declaration.
   */
  ControllerBuilder<T> readsClusterScoped(Class<? extends HasMetadata> type);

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

  /**
   * The same for a reconciler that answers with a Vert.x {@code Future}. {@link Request#future}
   * turns a request's calls into futures.
   */
  Controller<T> reconcileFuture(BiFunction<T, Request, Future<? extends Outcome>> reconciler);
}
