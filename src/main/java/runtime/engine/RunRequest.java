package runtime.engine;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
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
import kube.Kind;
import kube.NotKnownException;
import kube.Workspace;
import kube.workspaces.Provider;
import runtime.Request;
import runtime.Subresource;
import runtime.View;
import runtime.engine.patch.MergePatch;
import tools.jackson.databind.node.ObjectNode;

/** A run's {@link Request}. It guards each call, and hands it to the part whose job it is. */
final class RunRequest implements Request {
  private final RunAccess access;
  private final Run<?> run;
  private final ObjectReader reader;
  private final ObjectWriter writer;
  private final SelfWrites self;
  private final Children children;

  RunRequest(RunAccess access) {
    this.access = access;
    run = access.run;
    reader = new ObjectReader(access);
    writer = new ObjectWriter(access, reader);
    self = new SelfWrites(access, reader, writer);
    children = new Children(access, reader, writer);
  }

  @Override
  public Key key() {
    return run.key();
  }

  @Override
  public Workspace workspace() {
    return access.workspace;
  }

  @Override
  public String namespace() {
    return access.kube.provider().namespaceOf(key());
  }

  @Override
  public Instant now() {
    return run.now();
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
  public <V> Uni<V> blocking(Callable<V> call) {
    return access.guarded(() -> run.blocking().call(call, access::isClosed));
  }

  @Override
  public <V> Future<V> future(Uni<V> call) {
    return run.subscribe(call);
  }

  @Override
  public void notice(String reason, String message) {
    run.execute(() -> run.notice(reason, message));
  }

  @Override
  public void note(String reason, String message) {
    run.execute(() -> run.note(reason, message));
  }

  @Override
  public Uni<Boolean> isCurrent() {
    return access.guarded(
        () ->
            reader
                .fetch(access.controller.kind, key())
                .map(
                    found ->
                        found.isPresent()
                            && found.get().version().equals(access.self().version())));
  }

  @Override
  public View cache() {
    return new CacheView(access.sources, run.reads(), export -> workspace().id());
  }

  @Override
  public View elsewhere(String path) {
    Workspace own = workspace();
    boolean declared =
        own.verified()
            && access.controller.rootsOf(own).stream()
                .anyMatch(root -> (path + ":").startsWith(root + ":"));
    if (!declared && !own.isAbove(path)) {
      throw new IllegalArgumentException(path + " is not below the verified path " + own.path());
    }
    Provider provider = access.kube.provider();
    return new CacheView(
        access.sources,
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
    return access.guarded(
        () -> {
          Kind<R> kind = Kind.of(type);
          return reader
              .read(kind, access.sources.locate(kind, workspace().id(), namespace, name))
              .map(found -> found.map(stored -> stored.as(type)));
        });
  }

  @Override
  public <R extends HasMetadata> Uni<List<R>> list(Class<R> type) {
    return access.guarded(() -> reader.list(Kind.of(type))).map(all -> CacheView.decode(all, type));
  }

  @Override
  public <R extends HasMetadata> Uni<List<R>> children(Class<R> type) {
    return access
        .guarded(() -> children.list(Kind.of(type)))
        .map(all -> CacheView.decode(all, type));
  }

  @Override
  public <R extends HasMetadata> Uni<R> apply(R object) {
    return children.own(object, ObjectApply.Relation.NONE);
  }

  @Override
  public <R extends HasMetadata> Uni<R> own(R child) {
    return children.own(child, ObjectApply.Relation.CHILD);
  }

  @Override
  public <R extends HasMetadata> Uni<R> adopt(R child) {
    return children.own(child, ObjectApply.Relation.ADOPTED_CHILD);
  }

  @Override
  public Uni<List<HasMetadata>> ownAll(Collection<? extends HasMetadata> all) {
    return access.guarded(() -> children.ownAll(null, all));
  }

  @Override
  public <R extends HasMetadata> Uni<List<R>> ownAll(Class<R> type, Collection<R> all) {
    return access.guarded(() -> children.ownAll(Kind.of(type), all));
  }

  @Override
  public <R extends HasMetadata> Uni<R> create(R child) {
    return access
        .guarded(() -> children.create(child))
        .map(stored -> stored.as(RunAccess.kindOf(child).type()));
  }

  @Override
  public <R extends HasMetadata> Uni<R> patch(R object, Object patch) {
    return access.guarded(
        () -> {
          Kind<R> kind = RunAccess.kindOf(object);
          Key key = access.toWrite(kind, object);
          ObjectMeta metadata = object.getMetadata();
          ObjectNode guarded =
              ObjectWriter.guard(
                  MergePatch.of(patch), metadata.getUid(), metadata.getResourceVersion());
          if (guarded.has("status")) {
            throw new IllegalArgumentException(
                "the server would drop this status; patch that subresource");
          }
          return writer.edit(kind, key, "", guarded).map(stored -> stored.as(kind.type()));
        });
  }

  @Override
  public Subresource subresource(HasMetadata object, String name) {
    return new RunSubresource(access, writer, object, name);
  }

  @Override
  public Uni<Void> applyStatus(Object status) {
    return access.guarded(() -> self.applyStatus(status));
  }

  @Override
  public Uni<Void> delete(HasMetadata object) {
    return access.guarded(
        () -> {
          Kind<?> kind = RunAccess.kindOf(object);
          Key key = access.toWrite(kind, object);
          String uid = object.getMetadata().getUid();
          return writer.delete(
              kind, key, requireNonNull(uid, "only an object that was read can be deleted"));
        });
  }

  /** Adds or removes the controller's finalizer, and says whether the object was still there. */
  Uni<Boolean> setFinalizer(boolean present) {
    return access.guarded(() -> self.setFinalizer(present));
  }

  /** Makes every later call fail. */
  void close() {
    access.close();
  }
}
