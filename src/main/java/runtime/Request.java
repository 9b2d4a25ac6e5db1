package runtime;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.eventbus.DeliveryOptions;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import kube.Key;
import kube.Workspace;

/**
 * One run's way to its workspace. Every call is confined to that workspace. It may be made from any
 * thread, is sent when its {@code Uni} is subscribed to, and answers on the controller's event
 * loop. Once the run has ended or been cancelled, calls fail. A write that meets a conflict fails
 * too; let that failure end the run, and the key runs again on a fresh read.
 *
 * <p>On Kubernetes, the run of a cluster-scoped object reaches every namespace that Tenure serves.
 * What a run may not read is an error, and is never shown as absent.
 */
public interface Request {
  /** Where the reconciled object is. */
  Key key();

  /** The workspace of the reconciled object. */
  Workspace workspace();

  /** The reconciled object's namespace on either provider; empty if it is cluster-scoped. */
  String namespace();

  /** The time by the runtime's clock. */
  Instant now();

  /**
   * Runs tasks on the controller's event loop, as part of this run. After a step that answers on
   * another thread, such as a {@code CompletionStage}, come back with {@code emitOn(executor())}.
   */
  Executor executor();

  /** New options for an event-bus message, whose headers name this run to {@link bus.Caller#of}. */
  DeliveryOptions deliveryOptions();

  /**
   * Makes a blocking call on one of the controller's worker threads. The key does not run again,
   * and its finalizer stays, until the call has returned, even if the run times out first. Only
   * undeploying Tenure interrupts it.
   */
  <V> Uni<V> blocking(Callable<V> call);

  /** Subscribes now, as part of this run. It is for {@link ControllerBuilder#reconcileFuture}. */
  <V> Future<V> future(Uni<V> call);

  /** Reads an object: from the cache if the controller watches it, else from the server. */
  default <R extends HasMetadata> Uni<Optional<R>> get(Class<R> type, String name) {
    return get(type, key().namespace(), name);
  }

  /** The same in a given namespace: of a kcp workspace, or below a cluster-scoped object. */
  <R extends HasMetadata> Uni<Optional<R>> get(Class<R> type, String namespace, String name);

  /**
   * Every object of a kind in the workspace or, if its watch has selectors, all that they select.
   */
  <R extends HasMetadata> Uni<List<R>> list(Class<R> type);

  /**
   * The reconciled object's children of a kind that was given to {@link ControllerBuilder#owns}.
   */
  <R extends HasMetadata> Uni<List<R>> children(Class<R> type);

  /** Asks the server whether the reconciled object is still as this run last read or wrote it. */
  Uni<Boolean> isCurrent();

  /** The workspace's watched objects, without waiting. Use it on the controller's event loop. */
  View cache();

  /**
   * The watched objects of another workspace, which is empty if that does not exist. Use it on the
   * controller's event loop.
   *
   * @throws IllegalArgumentException unless the path is below this verified workspace, or at or
   *     below a root given to {@link ControllerBuilder#readsUnder}
   */
  View elsewhere(String path);

  /**
   * Writes an object without making it a child, and answers with what the server then holds. It
   * fails on an object that has another controller, and sends nothing that would change nothing.
   *
   * <p>An object that you built is sent by server-side apply, less its status: fields that others
   * set stay, and a field that you stated before and no longer do is removed.
   *
   * <p>Of an object that was read and then edited, exactly the edits are sent, those of metadata
   * and status too. Fields that the Java type lacks stay. It conflicts if the object has changed
   * since.
   */
  <R extends HasMetadata> Uni<R> apply(R object);

  /**
   * Like {@link #apply}, and makes the reconciled object the child's controller owner. It fails if
   * an object of that name exists and is not this one's child.
   */
  <R extends HasMetadata> Uni<R> own(R child);

  /** Like {@link #own}, but it takes over an existing object that has no controller. */
  <R extends HasMetadata> Uni<R> adopt(R child);

  /**
   * Owns each of these in turn, and then deletes every other child of the kinds that were given to
   * {@link ControllerBuilder#owns}. After a failure it deletes nothing.
   */
  Uni<List<HasMetadata>> ownAll(Collection<? extends HasMetadata> children);

  /** The same for the children of one kind. */
  <R extends HasMetadata> Uni<List<R>> ownAll(Class<R> type, Collection<R> children);

  /**
   * Creates a child that is written only once, such as a Job, under its {@code name} or its {@code
   * generateName}. A name that is taken is a conflict.
   */
  <R extends HasMetadata> Uni<R> create(R child);

  /**
   * Sends a JSON merge patch to an object that was read, whoever controls it. It conflicts if the
   * object has changed since.
   *
   * @param patch JSON text, a Vert.x {@code JsonObject}, a map or a record
   */
  <R extends HasMetadata> Uni<R> patch(R object, Object patch);

  /** A subresource, such as {@code scale} or {@code eviction}, of an object that was read. */
  Subresource subresource(HasMetadata object, String name);

  /**
   * Patches the owned fields of the reconciled object's status that differ from the given record,
   * bean or map. With no difference there is no request; a vanished object is success.
   */
  Uni<Void> applyStatus(Object status);

  /** Deletes an object that was read, in the background. Absent or replaced is success. */
  Uni<Void> delete(HasMetadata object);

  /** Tells the tenant of a refusal, in a rate-limited Event, and shows it in the run's history. */
  void notice(String reason, String message);

  /** Shows a refusal only in the run's history, for one that the tenant has been told of before. */
  void note(String reason, String message);
}
