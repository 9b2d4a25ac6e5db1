package runtime.engine;

import api.Exported;
import api.Resource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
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
import java.util.stream.Stream;
import kube.Key;
import kube.Kind;
import kube.Workspace;
import kube.watch.Selection;
import org.jspecify.annotations.Nullable;
import runtime.Controller;
import runtime.ControllerBuilder;
import runtime.Loop;
import runtime.Outcome;
import runtime.Reconciler;
import runtime.Request;
import runtime.Watch;
import runtime.engine.queue.Requeue;
import util.Contexts;
import util.ExponentialBackoff;

/** Collects a controller's options, and checks them as it is registered. */
public final class RegistrationBuilder<T extends HasMetadata> implements ControllerBuilder<T> {
  private final String name;
  private final Class<T> type;
  private final Consumer<Registration<?>> registry;
  private ControllerOptions<T> options = new ControllerOptions<>();

  public RegistrationBuilder(String name, Class<T> type, Consumer<Registration<?>> registry) {
    this.name = name == null ? "" : name.strip();
    this.type = type;
    this.registry = registry;
    Exported exported = type == null ? null : type.getAnnotation(Exported.class);
    options.export = exported == null ? "" : exported.value();
  }

  @Override
  public ControllerBuilder<T> export(String export) {
    options.export = export.strip();
    return this;
  }

  @Override
  public ControllerBuilder<T> fieldManager(String manager) {
    options.fieldManager = manager.strip();
    return this;
  }

  @Override
  public ControllerBuilder<T> finalizer(String finalizer) {
    options.finalizer = finalizer.strip();
    return this;
  }

  @Override
  public ControllerBuilder<T> backoff(Duration base, Duration max) {
    options.backoff = new ExponentialBackoff(Requeue.bounded(base), Requeue.bounded(max));
    return this;
  }

  @Override
  public ControllerBuilder<T> workers(int workers) {
    options.workers = workers < 1 ? null : workers;
    return this;
  }

  @Override
  public ControllerBuilder<T> spareWorkers(int spares) {
    options.spareWorkers = Math.max(0, spares);
    return this;
  }

  @Override
  public ControllerBuilder<T> workersPerWorkspace(int most) {
    options.workersPerWorkspace = most;
    return this;
  }

  @Override
  public ControllerBuilder<T> timeout(Duration timeout) {
    options.timeout = Requeue.bounded(timeout);
    return this;
  }

  @Override
  public ControllerBuilder<T> sharedStatus(String... fields) {
    check(fields.length > 0, "sharedStatus needs the fields that this controller owns");
    options.sharedStatus.addAll(List.of(fields));
    return this;
  }

  @Override
  public ControllerBuilder<T> foreignStatus(String... paths) {
    options.foreignStatus.addAll(List.of(paths));
    return this;
  }

  @Override
  public ControllerBuilder<T> errorStatus(BiFunction<T, Throwable, @Nullable Object> status) {
    options.errorStatus = status;
    return this;
  }

  @Override
  public ControllerBuilder<T> readsClusterScoped(Class<? extends HasMetadata> other) {
    options.clusterScopedReads.add(other);
    return this;
  }

  @Override
  public ControllerBuilder<T> onAnyChange() {
    options.anyChange = true;
    return this;
  }

  @Override
  public ControllerBuilder<T> inWorkspaces(Predicate<Workspace> test) {
    return inWorkspacesAsync(workspace -> Uni.createFrom().item(test.test(workspace)));
  }

  @Override
  public ControllerBuilder<T> inWorkspacesAsync(Function<Workspace, Uni<Boolean>> test) {
    options.scope = test;
    return this;
  }

  @Override
  public ControllerBuilder<T> hostBound() {
    options.hostBound = true;
    return this;
  }

  @Override
  public ControllerBuilder<T> only(Predicate<T> test) {
    options.only = test;
    return this;
  }

  @Override
  public ControllerBuilder<T> gone(BiFunction<Optional<String>, Request, Uni<?>> cleanUp) {
    options.gone = cleanUp;
    return this;
  }

  @Override
  public ControllerBuilder<T> owns(Class<? extends HasMetadata> childType) {
    return owns(new WatchOptions<>(() -> Kind.of(childType), child -> child));
  }

  @Override
  public ControllerBuilder<T> owns(Watch<?> children) {
    return watches(((WatchOptions<?>) children).ofChildren());
  }

  @Override
  public ControllerBuilder<T> labels(String selector) {
    options.labels = selector;
    return this;
  }

  @Override
  public ControllerBuilder<T> fields(String selector) {
    options.fields = selector;
    return this;
  }

  @Override
  public ControllerBuilder<T> index(String index, Function<T, Collection<String>> values) {
    options.indexes.put(index, object -> values.apply(object.as(type)));
    return this;
  }

  @Override
  public <R extends HasMetadata> ControllerBuilder<T> refersTo(
      Watch<R> watch, Function<T, @Nullable String> nameOf) {
    String index = "(reference " + options.indexes.size() + ")";
    return index(index, object -> Stream.ofNullable(nameOf.apply(object)).toList())
        .watches(watch.mapByIndex(index, other -> other.getMetadata().getName()));
  }

  @Override
  public <R extends HasMetadata> ControllerBuilder<T> watches(
      Class<R> other, Watch.Mapper<R> mapper) {
    return watches(Watch.of(other).map(mapper));
  }

  @Override
  public ControllerBuilder<T> watches(Watch<?> watch) {
    options.watches.add((WatchOptions<?>) watch);
    return this;
  }

  @Override
  public ControllerBuilder<T> readsUnder(Function<Workspace, Collection<String>> roots) {
    options.roots = roots;
    return this;
  }

  @Override
  public ControllerBuilder<T> events(Multi<Key> keys) {
    return forward("event", keys, List::of);
  }

  @Override
  public <S> ControllerBuilder<T> forward(
      String cause, Multi<S> signals, Function<S, Collection<Key>> keysOf) {
    options.forwards.add(
        new ExternalKeys.Forward(cause, signals.map(signal -> () -> keysOf.apply(signal))));
    return this;
  }

  @Override
  public ControllerBuilder<T> onStart(Function<Loop, Uni<?>> start) {
    options.starts.add(start);
    return this;
  }

  @Override
  public Controller<T> reconcile(Reconciler<T> reconciler) {
    Registration<T> controller = null;
    try {
      check(registry != null, "it has no runtime");
      check(!name.isEmpty(), "its name is blank");
      check(type != null, "it has no resource kind");
      Kind<T> kind = Kind.of(type);
      check(reconciler != null, "it has no reconciler");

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
      controller = new Registration<>(name, kind, reconciler, options);
      checkWatches(controller);
      registry.accept(controller);
      // A later call of this builder must not change a running controller.
      options = new ControllerOptions<>();
      return controller;
    } catch (IllegalArgumentException e) {
      if (controller != null) {
        controller.externalKeys.detach();
      }
      throw new IllegalArgumentException("controller \"" + name + "\": " + e.getMessage(), e);
    }
  }

  @Override
  public Controller<T> reconcileFuture(
      BiFunction<T, Request, Future<? extends Outcome>> reconciler) {
    check(reconciler != null, "controller \"" + name + "\": it has no reconciler");
    return reconcile(
        (object, request) -> {
          Future<Outcome> result = reconciler.apply(object, request).map(outcome -> outcome);
          return Contexts.uni(() -> result);
        });
  }

  private void checkWatches(Registration<T> controller) {
    Map<String, String> exports = new HashMap<>(Map.of(controller.kind.path(""), options.export));
    Map<String, Selection> selections =
        new HashMap<>(Map.of(controller.kind.path(""), options.selection()));
    options.clusterScopedReads.forEach(
        other -> check(!Kind.of(other).namespaced(), Kind.of(other) + " are not cluster-scoped"));
    for (WatchOptions<?> watch : options.watches) {
      Kind<?> watched = watch.kind.get();
      String export = controller.exportOf(watch);
      check(watch.wakes() || watch.silent, "its watch of " + watched + " has no mapper");
      watch
          .lookups
          .keySet()
          .forEach(
              index -> check(options.indexes.containsKey(index), "it has no index named " + index));
      check(
          selections
              .computeIfAbsent(watched.path(""), path -> watch.selection())
              .equals(watch.selection()),
          "it keeps one cache of "
              + watched
              + ", so its watches of them need the same selectors and metadataOnly");
      check(!"".equals(watch.export), "its watch of " + watched + " has a blank export");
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
