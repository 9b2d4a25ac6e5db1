package runtime.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.smallrye.mutiny.Uni;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.http.HttpMethod;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import kube.ApiException;
import kube.Key;
import kube.Kind;
import kube.NotKnownException;
import kube.Workspace;
import kube.client.ApiClient;
import kube.client.ObjectVersion;
import kube.workspaces.Provider;
import runtime.Request;
import runtime.View;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.Urls;

/** A run's {@link Request}. Every write carries a precondition, and its answer joins the cache. */
final class RunRequest implements Request {
  private final Registration<?> controller;
  private final Environment environment;
  private final Sources sources;
  private final Run<?> run;
  private final Workspace workspace;
  private final ApiClient api;
  private final Provider provider;

  /** The uids that this run has deleted, which the cache shows until the watch catches up. */
  private final Set<String> deleted = new HashSet<>(0);

  /** A conflict showed that the run's object has given way to another of its name. */
  private boolean replaced;

  RunRequest(
      Registration<?> controller,
      Environment environment,
      Sources sources,
      Run<?> run,
      Workspace workspace) {
    this.controller = controller;
    this.environment = environment;
    this.sources = sources;
    this.run = run;
    this.workspace = workspace;
    api = environment.kube().api();
    provider = environment.kube().provider();
  }

  @Override
  public Key key() {
    return run.key();
  }

  @Override
  public Workspace workspace() {
    return workspace;
  }

  @Override
  public Instant now() {
    return environment.clock().now();
  }

  @Override
  public void notice(String reason, String message) {
    run.execute(() -> run.notice(reason, message));
  }

  @Override
  public Executor executor() {
    return run::execute;
  }

  @Override
  public DeliveryOptions deliveryOptions() {
    return run.caller().labelling(new DeliveryOptions());
  }

  @Override
  public void note(String reason, String message) {
    run.execute(() -> run.note(reason, message));
  }

  @Override
  public Uni<Boolean> isCurrent() {
    return guarded(
        () ->
            fetch(controller.kind, key())
                .map(found -> found.isPresent() && found.get().version().equals(self().version())));
  }

  @Override
  public View cache() {
    return new CacheView(sources, provider, run.reads(), export -> workspace.id());
  }

  @Override
  public View elsewhere(String path) {
    boolean declared =
        workspace.verified()
            && controller.options.roots.apply(workspace).stream()
                .anyMatch(root -> (path + ":").startsWith(root + ":"));
    if (!declared && !workspace.isAbove(path)) {
      throw new IllegalArgumentException(
          path + " is not below the verified path " + workspace.path());
    }
    return new CacheView(
        sources,
        provider,
        run.reads(),
        export -> {
          Workspace other = provider.find(export, path);
          if (other == null && provider.isUnknown(export, path)) {
            throw new NotKnownException("the shard of " + path + " cannot be read");
          }
          return other == null ? null : other.id();
        });
  }

  @Override
  public <R extends HasMetadata> Uni<Optional<R>> get(
      Class<R> type, String namespace, String name) {
    return guarded(
        () -> {
          Kind<R> kind = Kind.of(type);
          return read(kind, provider.place(kind, workspace.id(), namespace, name))
              .map(found -> found.map(stored -> stored.as(type)));
        });
  }

  @Override
  public <R extends HasMetadata> Uni<List<R>> list(Class<R> type) {
    return guarded(
        () -> {
          Kind<R> kind = Kind.of(type);
          Source source = sources.find(kind);
          if (source == null) {
            return listFromServer(kind).map(all -> CacheView.decode(all, type));
          }
          source.requireListed(workspace.id());
          return run.reads()
              .load(source, List.copyOf(source.cache().in(workspace.id())))
              .map(all -> CacheView.decode(all, type));
        });
  }

  @Override
  public <R extends HasMetadata> Uni<R> apply(R object) {
    return guarded(() -> put(object, (ObjectNode) Json.tree(object)));
  }

  @Override
  public <R extends HasMetadata> Uni<R> own(R child) {
    return guarded(
        () -> {
          ObjectNode desired = (ObjectNode) Json.tree(child);
          desired
              .withArray("/metadata/ownerReferences")
              .add(Owners.referenceTo(controller.kind, self()));
          return put(child, desired);
        });
  }

  @Override
  public Uni<Void> applyStatus(Object status) {
    return guarded(
        () -> {
          ControllerOptions<?> options = controller.options;
          ObjectNode changes =
              MergePatch.status(
                  self().tree().path("status"),
                  Json.tree(status),
                  options.sharedStatus,
                  options.foreignStatus);
          return changes.isEmpty()
              ? Uni.createFrom().voidItem()
              : patchSelf("/status", Json.object().set("status", changes)).replaceWithVoid();
        });
  }

  @Override
  public Uni<Void> delete(HasMetadata object) {
    return guarded(
        () -> {
          Kind<?> kind = Kind.of(object.getClass());
          Key key = place(kind, object);
          ObjectNode options = Json.object().put("propagationPolicy", "Background");
          String uid =
              requireNonNull(
                  object.getMetadata().getUid(), "only an object that was read can be deleted");
          options.putObject("preconditions").put("uid", uid);
          deleted.add(uid);
          return api.send(HttpMethod.DELETE, url(kind, key), Json.bytes(options))
              .onFailure(e -> ApiException.hasCode(e, 409) || ApiException.isGone(e, key.name()))
              .recoverWithNull()
              .replaceWithVoid();
        });
  }

  /** Adds or removes the controller's finalizer, and says whether the object was still there. */
  Uni<Boolean> setFinalizer(boolean present) {
    return guarded(
        () -> {
          String ours = controller.options.finalizer;
          ObjectNode patch = Json.object();
          ArrayNode finalizers = patch.withArray("/metadata/finalizers");
          self()
              .tree()
              .path("metadata")
              .path("finalizers")
              .valueStream()
              .filter(finalizer -> !finalizer.asString().equals(ours))
              .forEach(finalizers::add);
          if (present) {
            finalizers.add(ours);
          }
          return patchSelf("", patch);
        });
  }

  private <R extends HasMetadata> Uni<R> put(R object, ObjectNode desired) {
    @SuppressWarnings("unchecked") // An object's class is its own type.
    Class<R> type = (Class<R>) object.getClass();
    Kind<R> kind = Kind.of(type);
    Key key = place(kind, object);
    if (isSelf(kind, key)) {
      return update(kind, self(), self().version(), desired).map(stored -> stored.as(type));
    }
    Uni<ObjectVersion> create = guarded(() -> create(kind, key, desired));
    return read(kind, key)
        .chain(
            found ->
                found.isEmpty()
                    ? create
                    : guarded(
                            () ->
                                update(
                                    kind, found.get(), versionRead(object, found.get()), desired))
                        .onFailure(failure -> ApiException.isGone(failure, key.name()))
                        .recoverWithUni(create))
        .map(stored -> stored.as(type));
  }

  /** An edited copy must not undo what was written after it was read. */
  private static String versionRead(HasMetadata edited, ObjectVersion current) {
    ObjectMeta metadata = edited.getMetadata();
    return current.uid().equals(metadata.getUid())
        ? requireNonNullElse(metadata.getResourceVersion(), current.version())
        : current.version();
  }

  private boolean isSelf(Kind<?> kind, Key key) {
    return run.object() != null && key.equals(key()) && sources.own().equals(sources.find(kind));
  }

  private Uni<ObjectVersion> create(Kind<?> kind, Key key, ObjectNode desired) {
    desired.put("apiVersion", kind.apiVersion()).put("kind", kind.name()).remove("status");
    desired
        .withObjectProperty("metadata")
        .retain("name", "labels", "annotations", "ownerReferences", "finalizers");
    return write(kind, key, HttpMethod.POST, collection(kind, key.namespace()), desired);
  }

  private Uni<ObjectVersion> update(
      Kind<?> kind, ObjectVersion current, String version, ObjectNode desired) {
    JsonNode tree = current.tree();
    Optional<String> owner = Owners.controllerUid(tree);
    Optional<String> ours =
        Owners.controllerUid(desired)
            .or(() -> Optional.ofNullable(run.object()).map(ObjectVersion::uid));
    if (owner.isPresent() && !owner.equals(ours)) {
      throw new IllegalStateException(
          kind.name() + " " + current.key().name() + " has another controller owner");
    }
    ObjectNode patch = MergePatch.content(tree, desired);
    return patch.isEmpty()
        ? Uni.createFrom().item(current)
        : patch(kind, current, version, "", patch);
  }

  private Uni<Boolean> patchSelf(String subresource, ObjectNode patch) {
    return patch(controller.kind, self(), self().version(), subresource, patch)
        .onItemOrFailure()
        .transformToUni(
            (written, failure) -> {
              if (failure == null || replaced) {
                return Uni.createFrom().item(failure == null);
              }
              return ApiException.isGone(failure, key().name())
                  ? hasVanished(subresource, failure)
                  : Uni.createFrom().failure(failure);
            });
  }

  /** A kind without a status subresource answers like a vanished object; a read tells which. */
  private Uni<Boolean> hasVanished(String subresource, Throwable failure) {
    return fetch(controller.kind, key())
        .map(
            found -> {
              if (found.isPresent() && found.get().uid().equals(self().uid())) {
                throw new IllegalStateException(
                    controller.kind + " has no " + subresource + " subresource", failure);
              }
              return false;
            });
  }

  private Uni<ObjectVersion> patch(
      Kind<?> kind, ObjectVersion base, String version, String subresource, ObjectNode patch) {
    patch.withObjectProperty("metadata").put("uid", base.uid()).put("resourceVersion", version);
    return write(kind, base.key(), HttpMethod.PATCH, url(kind, base.key()) + subresource, patch);
  }

  private Uni<ObjectVersion> write(
      Kind<?> kind, Key key, HttpMethod method, String url, ObjectNode body) {
    String managed = url + "?fieldManager=" + Urls.escape(controller.options.fieldManager);
    Uni<ObjectVersion> call = api.write(method, managed, body, (cluster, namespace, name) -> key);
    Source source = sources.find(kind);
    if (source == null) {
      return call;
    }
    boolean self = isSelf(kind, key);
    Uni<ObjectVersion> tracked =
        source
            .cache()
            .track(key, call.invoke(run.reads()::wrote), Function.identity(), self, run.context());
    return (self ? tracked.invoke(run::wrote) : tracked)
        .onFailure(failure -> ApiException.hasCode(failure, 409))
        .call(() -> refresh(source, kind, key, self).onFailure().recoverWithNull());
  }

  /**
   * Reads past the watch after a conflict. A successor of the run's own object is left to the
   * watch, which reports the old one as gone first.
   */
  private Uni<Optional<ObjectVersion>> refresh(Source source, Kind<?> kind, Key key, boolean self) {
    Uni<Optional<ObjectVersion>> fresh =
        Uni.createFrom()
            .deferred(() -> fetch(kind, key))
            .map(
                found -> {
                  if (self && found.filter(now -> now.uid().equals(self().uid())).isEmpty()) {
                    replaced = true;
                    return Optional.empty();
                  }
                  return found;
                });
    return source.cache().track(key, fresh, found -> found.orElse(null), false, run.context());
  }

  private Uni<Optional<ObjectVersion>> read(Kind<?> kind, Key key) {
    Source source = sources.find(kind);
    ObjectVersion cached = source == null ? null : source.cache().get(key);
    if (source == null || (cached != null && deleted.contains(cached.uid()))) {
      return fetch(kind, key);
    }
    source.requireListed(key.workspace());
    return cached == null || cached.isWhole()
        ? Uni.createFrom().item(Optional.ofNullable(cached))
        : run.reads().load(source, List.of(cached)).map(found -> found.stream().findAny());
  }

  private Uni<List<ObjectVersion>> listFromServer(Kind<?> kind) {
    List<ObjectVersion> all = new ArrayList<>();
    Consumer<ObjectVersion> keep =
        object -> {
          run.reads().count(kind, object.size());
          all.add(object);
        };
    return api.list(collection(kind, ""), provider, false, keep).replaceWith(all);
  }

  private Uni<Optional<ObjectVersion>> fetch(Kind<?> kind, Key key) {
    return api.get(
        collection(kind, key.namespace()), key.name(), (cluster, namespace, name) -> key);
  }

  private Key place(Kind<?> kind, HasMetadata object) {
    ObjectMeta metadata = object.getMetadata();
    if (metadata == null || metadata.getName() == null) {
      throw new IllegalArgumentException("the " + kind.name() + " has no name");
    }
    String namespace = requireNonNullElse(metadata.getNamespace(), key().namespace());
    return provider.place(kind, workspace.id(), namespace, metadata.getName());
  }

  private String url(Kind<?> kind, Key key) {
    return collection(kind, key.namespace()) + "/" + Urls.segment(key.name());
  }

  private String collection(Kind<?> kind, String namespace) {
    Source source = sources.find(kind);
    String export = source == null ? controller.exportOf(kind) : source.export();
    return environment.kube().collection(export, kind, workspace.id(), namespace);
  }

  private ObjectVersion self() {
    return requireNonNull(run.object(), "the request's object is gone");
  }

  /** Makes the call on the run's context, and only while the run is live. */
  private <V> Uni<V> guarded(Supplier<Uni<V>> call) {
    return Uni.createFrom()
        .deferred(
            () ->
                run.isLive()
                    ? call.get()
                    : Uni.createFrom().<V>failure(new CancellationException("the run is over")))
        .runSubscriptionOn(run::execute);
  }
}
