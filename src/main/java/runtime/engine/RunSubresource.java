package runtime.engine;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import kube.Key;
import kube.Kind;
import runtime.Subresource;
import runtime.engine.patch.MergePatch;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.Unis;
import util.Urls;

/** A {@link Subresource} of an object that a run has read. */
record RunSubresource(RunAccess access, ObjectWriter writer, HasMetadata object, String name)
    implements Subresource {
  @Override
  public <S> Uni<S> get(Class<S> type) {
    return access.guarded(
        () -> {
          ObjectMeta metadata = object.getMetadata();
          String namespace =
              requireNonNullElse(metadata.getNamespace(), access.run.key().namespace());
          Key key =
              access.sources.locate(kind(), access.workspace.id(), namespace, metadata.getName());
          return access
              .kube
              .api()
              .send(HttpMethod.GET, url(key), null)
              .map(json -> Json.read(json, type));
        });
  }

  @Override
  public Uni<Void> patch(Object patch) {
    return access.guarded(
        () -> {
          ObjectMeta metadata = object.getMetadata();
          ObjectNode guarded =
              ObjectWriter.guard(
                  MergePatch.of(patch), metadata.getUid(), metadata.getResourceVersion());
          // Only the status answers with the object itself.
          return (name.equals("status")
                  ? writer.edit(kind(), access.toWrite(kind(), object), "/status", guarded)
                  : write(HttpMethod.PATCH, guarded))
              .replaceWithVoid();
        });
  }

  @Override
  public <S> Uni<S> create(Object body, Class<S> answerType) {
    return access.guarded(
        () -> write(HttpMethod.POST, body).map(json -> Json.read(json, answerType)));
  }

  /** The object may have changed, or may have been newer than the cache, so it is read again. */
  private Uni<byte[]> write(HttpMethod method, Object body) {
    Key key = access.toWrite(kind(), object);
    access.run.writing(
        method.equals(HttpMethod.POST) ? "create" : "patch", kind(), key, "/" + name);
    String url = ObjectWriter.managed(url(key), access.controller.editManager());
    return access
        .kube
        .api()
        .send(method, url, Json.bytes(body))
        .onItemOrFailure()
        .call(
            (answer, failure) ->
                Unis.when(
                    access.sources.find(kind()) != null,
                    () -> writer.refresh(kind(), key).onFailure().recoverWithNull()));
  }

  private String url(Key key) {
    return access.url(kind(), key) + "/" + Urls.segment(name);
  }

  private Kind<?> kind() {
    return RunAccess.kindOf(object);
  }
}
