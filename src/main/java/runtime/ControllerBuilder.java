package runtime;

import api.Exported;
import api.Resource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import kube.Backoff;
import kube.Key;
import kube.Kind;
import kube.Workspace;

/**
 * Describes a controller; {@link #reconcile} registers it. Everything given here is called on the
 * controller's event loop.
 */
public final class ControllerBuilder<T extends HasMetadata> {
  private final String name;
  private final Class<T> type;
  private final Consumer<Controller<?>> registry;
  private final ControllerOptions<T> options = new ControllerOptions<>();

  /** Applications get one from {@code Tenure.controller}. */
  public ControllerBuilder(String name, Class<T> type, Consumer<Controller<?>> registry) {
    this.name = name == null ? "" : name.strip();
    this.type = type;
    this.registry = registry;
    Exported exported = type == null ? null : type.getAnnotation(Exported.class);
    options.export = exported == null ? "" : exported.value();
  }

  /**
   * On kcp, serves the workspaces that bind this APIExport; on Kubernetes it selects nothing. It is
   * required unless the type is annotated {@link Exported}.
   */
  public ControllerBuilder<T> export(String export) {
    options.export = export.strip();
    return this;
  }

  /** The name sent with every write. Default: {@code socialweb.computer/<controller>}. */
  public ControllerBuilder<T> fieldManager(String manager) {
    options.fieldManager = manager.strip();
    return this;
  }

  /** Is added before the first reconcile, and removed once that of a deleting object succeeds. */
  public ControllerBuilder<T> finalizer(String finalizer) {
    options.finalizer = finalizer.strip();
    return this;
  }

  /** The delays after a key's failures. Default: 500 ms, doubling to 5 min. */
  public ControllerBuilder<T> backoff(Duration base, Duration max) {
    options.backoff = new Backoff(Verdict.bounded(base), Verdict.bounded(max));
    return this;
  }

  /**
   * The most reconciles in flight. They share one event loop, so thousands are fine. Default 16.
   */
  public ControllerBuilder<T> workers(int workers) {
    options.workers = workers < 1 ? null : workers;
    return this;
  }

  /**
   * More reconciles that may start while all workers are busy, each in a workspace that has none in
   * flight, so that tenants whose runs stall hold up nobody else. Default: 16, or none if {@link
   * #workers} is set.
   */
  public ControllerBuilder<T> spareWorkers(int spares) {
    options.spareWorkers = Math.max(0, spares);
    return this;
  }

  /**
   * The most of those that one workspace may have, so that its backlog leaves room. Default: all.
   */
  public ControllerBuilder<T> workersPerWorkspace(int most) {
    options.workersPerWorkspace = most;
    return this;
  }

  /** The deadline of one run. Default: {@code timeouts.run}. */
  public ControllerBuilder<T> timeout(Duration timeout) {
    options.timeout = Verdict.bounded(timeout);
    return this;
  }

  /** Owns only these top-level status fields, instead of the whole status. */
  public ControllerBuilder<T> sharedStatus(String... fields) {
    options.sharedStatus.addAll(List.of(fields));
    return this;
  }

  /** Never sets or removes these dotted status paths. */
  public ControllerBuilder<T> foreignStatus(String... paths) {
    options.foreignStatus.addAll(List.of(paths));
    return this;
  }

  /** Also runs when someone else changes only an object's status or metadata. */
  public ControllerBuilder<T> onAnyChange() {
    options.anyChange = true;
    return this;
  }

  /** Serves only the workspaces that pass, within the runtime's own scope. */
  public ControllerBuilder<T> inWorkspaces(Predicate<Workspace> test) {
    return inWorkspacesAsync(workspace -> Uni.createFrom().item(test.test(workspace)));
  }

  /** The same with a test that takes time. Its failure is a failed run. */
  public ControllerBuilder<T> inWorkspacesAsync(Function<Workspace, Uni<Boolean>> test) {
    options.scope = test;
    return this;
  }

  /** Runs unsharded, on the replica that holds the state directory and nowhere else. */
  public ControllerBuilder<T> hostBound() {
    options.hostBound = true;
    return this;
  }

  /** Reconciles only the objects that pass, and deleting ones that carry the finalizer. */
  public ControllerBuilder<T> only(Predicate<T> test) {
    options.only = test;
    return this;
  }

  /**
   * Is called when a key has no object, with the uid last seen under it if there was one. It may
   * repeat, a failure is retried, and it comes before the first reconcile of a successor. Objects
   * deleted while no replica ran give no call.
   */
  public ControllerBuilder<T> gone(BiFunction<Optional<String>, Request, Uni<?>> cleanUp) {
    options.gone = cleanUp;
    return this;
  }

  /** Wakes an object whenever a child that it controls changes. See {@link Request#own}. */
  public ControllerBuilder<T> owns(Class<? extends HasMetadata> childType) {
    return watches(childType, (child, workspace) -> Owners.controllerOf(child, Kind.of(type)));
  }

  /** Wakes the keys that the mapper gives for each create, update and delete of a kind. */
  public <R extends HasMetadata> ControllerBuilder<T> watches(
      Class<R> other, Watch.Mapper<R> mapper) {
    return watches(Watch.of(other).map(mapper));
  }

  /** The general form, with another export, filters, indexes or an optional kind. */
  public ControllerBuilder<T> watches(Watch<?> watch) {
    options.watches.add(watch);
    return this;
  }

  /** Lets a workspace's runs read, with {@link Request#elsewhere}, at and below these paths too. */
  public ControllerBuilder<T> readsUnder(Function<Workspace, Collection<String>> roots) {
    options.roots = roots;
    return this;
  }

  /** Queues each key of a stream, from registration until the stream or the runtime ends. */
  public ControllerBuilder<T> events(Multi<Key> keys) {
    return forward("event", keys, List::of);
  }

  /** The same for signals that are mapped to keys. The cause is what a key's history shows. */
  public <S> ControllerBuilder<T> forward(
      String cause, Multi<S> signals, Function<S, Collection<Key>> keysOf) {
    options.forwards.add(
        new Signals.Forward(cause, signals.map(signal -> () -> keysOf.apply(signal))));
    return this;
  }

  /**
   * Is called as the controller's verticle starts, before any watch delivers; timers and consumers
   * made in it end with the verticle. Runs wait for its result, and a failure is tried again.
   */
  public ControllerBuilder<T> onStart(Function<Loop, Uni<?>> start) {
    options.starts.add(start);
    return this;
  }

  /**
   * Registers the controller. Call it last.
   *
   * @throws IllegalArgumentException naming the controller and the cause, with nothing registered
   */
  public Controller<T> reconcile(Reconciler<T> reconciler) {
    Controller<T> controller = null;
    try {
      check(registry != null, "it has no runtime");
      check(!name.isEmpty(), "its name is blank");
      check(type != null, "it has no resource kind");
      Kind<T> kind = Kind.of(type);
      check(reconciler != null, "it has no reconciler");
      check(!options.export.isEmpty(), "it names no export; call export(...)");
      check(
          options.finalizer.isEmpty() || HasMetadata.validateFinalizer(options.finalizer),
          "its finalizer must have the form example.com/name");
      check(
          options.timeout == null || options.timeout.compareTo(Duration.ZERO) > 0,
          "its timeout must be positive");
      check(options.workersPerWorkspace > 0, "its workers per workspace must be positive");
      if (options.fieldManager.isEmpty()) {
        options.fieldManager = Resource.GROUP + "/" + name;
      }
      check(options.fieldManager.length() <= 128, "its field manager is over 128 characters long");
      controller = new Controller<>(name, kind, reconciler, options);
      checkWatches(controller);
      registry.accept(controller);
      return controller;
    } catch (IllegalArgumentException e) {
      if (controller != null) {
        controller.signals.detach();
      }
      throw new IllegalArgumentException("controller \"" + name + "\": " + e.getMessage(), e);
    }
  }

  private void checkWatches(Controller<T> controller) {
    Map<String, String> exports = new HashMap<>(Map.of(controller.kind.path(""), options.export));
    for (Watch<?> watch : options.watches) {
      Kind<?> watched = watch.kind.get();
      String export = controller.exportOf(watch);
      check(watch.mapper != null || watch.silent, "its watch of " + watched + " has no mapper");
      check(!export.isEmpty(), "its watch of " + watched + " has a blank export");
      check(
          exports.computeIfAbsent(watched.path(""), path -> export).equals(export),
          "it watches " + watched + " in two exports");
    }
  }

  private static void check(boolean holds, String problem) {
    if (!holds) {
      throw new IllegalArgumentException(problem);
    }
  }
}
