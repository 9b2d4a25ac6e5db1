package runtime.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.smallrye.mutiny.Uni;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import kube.Key;
import kube.Kind;
import kube.Workspace;
import kube.client.ObjectVersion;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;
import util.Urls;

/**
 * What the calls of one {@link RunRequest} share: where they may go, and until when. Confined to
 * the run's event loop, onto which {@link #guarded} brings each call.
 */
final class RunAccess {
  final Registration<?> controller;
  final Kube kube;
  final Sources sources;
  final Run<?> run;
  final Workspace workspace;
  private volatile boolean closed;

  RunAccess(Registration<?> controller, Sources sources, Run<?> run, Workspace workspace) {
    this.controller = controller;
    this.sources = sources;
    this.run = run;
    this.workspace = workspace;
    kube = sources.kube();
  }

  void close() {
    closed = true;
  }

  boolean isClosed() {
    return closed;
  }

  /** Makes the call on the run's context, and only while the run is live. */
  <V> Uni<V> guarded(Supplier<Uni<V>> call) {
    return Uni.createFrom()
        .deferred(
            () ->
                !closed && run.holdsWorkspace()
                    ? call.get()
                    : Uni.createFrom().<V>failure(new CancellationException("the run is over")))
        .runSubscriptionOn(run::execute);
  }

  /** The key of an object that is to be written. It throws if the run may not write there. */
  Key toWrite(Kind<?> kind, HasMetadata object) {
    ObjectMeta metadata = object.getMetadata();
    if (metadata == null || metadata.getName() == null) {
      throw new IllegalArgumentException(
          "the " + kind.name() + " has no name; for a generated one, use create");
    }
    return toWrite(kind, metadata.getNamespace(), metadata.getName());
  }

  Key toWrite(Kind<?> kind, @Nullable String namespace, String name) {
    String inner = requireNonNullElse(namespace, run.key().namespace());
    if (!kind.namespaced()
        && !kube.provider()
            .place(kind, workspace.id(), inner, name)
            .workspace()
            .equals(workspace.id())) {
      throw new IllegalArgumentException(
          kind + " are cluster-scoped, so only the run of a cluster-scoped object may write them");
    }
    return sources.locate(kind, workspace.id(), inner, name);
  }

  String collection(Kind<?> kind, Key key) {
    Source source = sources.find(kind);
    String export = source == null ? controller.exportOf(kind) : source.export();
    return kube.collection(export, kind, key.workspace(), key.namespace());
  }

  String url(Kind<?> kind, Key key) {
    return collection(kind, key) + "/" + Urls.segment(key.name());
  }

  /** The reconciled object, as the run last read or wrote it. */
  ObjectVersion self() {
    return requireNonNull(run.object(), "the request's object is gone");
  }

  boolean isSelf(Kind<?> kind, Key key) {
    return run.object() != null
        && key.equals(run.key())
        && sources.own().equals(sources.find(kind));
  }

  @SuppressWarnings("unchecked") // An object's class is its own type.
  static <R extends HasMetadata> Kind<R> kindOf(R object) {
    return Kind.of((Class<R>) object.getClass());
  }
}
