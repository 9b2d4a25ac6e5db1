package runtime;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import io.vertx.core.eventbus.DeliveryOptions;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import kube.Key;
import kube.Workspace;

/**
 * One run's way to its workspace. Every call is confined to that workspace, is sent when its {@code
 * Uni} is subscribed to, and answers on the controller's event loop. Once the run has ended or been
 * cancelled, calls fail. A write that meets a conflict fails too; let that failure end the run, and
 * the key runs again on a fresh read.
 */
public interface Request {
  Key key();

  Workspace workspace();

  /** The time by the runtime's clock. */
  Instant now();

  /**
   * Runs tasks on the controller's event loop, as part of this run. After a step that answers on
   * another thread, such as a {@code CompletionStage}, come back with {@code emitOn(executor())}.
   */
  Executor executor();

  /** New options for an event-bus message, whose headers name this run to {@link bus.Caller#of}. */
  DeliveryOptions deliveryOptions();

  /** Reads an object: from the cache if the controller watches its kind, else from the server. */
  default <R extends HasMetadata> Uni<Optional<R>> get(Class<R> type, String name) {
    return get(type, key().namespace(), name);
  }

  /** The same in a given namespace of a kcp workspace. */
  <R extends HasMetadata> Uni<Optional<R>> get(Class<R> type, String namespace, String name);

  /** Every object of a kind in the workspace, from where {@link #get} would read it. */
  <R extends HasMetadata> Uni<List<R>> list(Class<R> type);

  /** Asks the server whether the reconciled object is still as this run last read or wrote it. */
  Uni<Boolean> isCurrent();

  /** The workspace's watched objects, without waiting. Use it on the controller's event loop. */
  View cache();

  /**
   * The watched objects of another workspace, which is empty if that does not exist.
   *
   * @throws IllegalArgumentException unless the path is below this verified workspace, or at or
   *     below a root given to {@link ControllerBuilder#readsUnder}
   */
  View elsewhere(String path);

  /**
   * Creates the object, or replaces its content and merges its labels, annotations and owners. It
   * sends nothing if all is equal, and fails on an object that has another controller. An object
   * that was read and then edited conflicts if it has changed since.
   */
  <R extends HasMetadata> Uni<R> apply(R object);

  /** Like {@link #apply}, and makes the reconciled object the child's controller owner. */
  <R extends HasMetadata> Uni<R> own(R child);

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
