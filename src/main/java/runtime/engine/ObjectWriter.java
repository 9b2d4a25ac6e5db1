package runtime.engine;

import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.util.Optional;
import java.util.function.Function;
import kube.ApiException;
import kube.Key;
import kube.Kind;
import kube.client.ApiClient;
import kube.client.Keying;
import kube.client.ObjectVersion;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.Urls;

/**
 * Sends a run's writes. Each carries a precondition, and its answer joins the cache. After a
 * conflict the cache is brought up to date, so that the next run does not meet the same one.
 */
final class ObjectWriter {
  private final RunAccess access;
  private final ObjectReader reader;

  /** A conflict showed that the run's object has given way to another of its name. */
  private boolean replaced;

  ObjectWriter(RunAccess access, ObjectReader reader) {
    this.access = access;
    this.reader = reader;
  }

  boolean isSelfReplaced() {
    return replaced;
  }

  Uni<ObjectVersion> post(Kind<?> kind, Key key, ObjectNode body) {
    String url = managed(access.collection(kind, key), manager());
    return tracked("create", kind, key, "", api().write(HttpMethod.POST, url, body, keyedAs(key)));
  }

  /** A server-side apply, which takes the stated fields from whoever has changed them. */
  Uni<ObjectVersion> apply(Kind<?> kind, Key key, ObjectNode body) {
    String url = managed(access.url(kind, key), manager());
    return tracked("apply", kind, key, "", api().apply(url, body, keyedAs(key)));
  }

  /** A merge patch of one version, under the controller's field manager. */
  Uni<ObjectVersion> patch(Kind<?> kind, ObjectVersion base, String subresource, ObjectNode patch) {
    guard(patch, base.uid(), base.version());
    return send(kind, base.key(), subresource, manager(), patch);
  }

  /**
   * A merge patch that is recorded apart from the controller's applies, which would otherwise take
   * its fields for ones that they have dropped.
   */
  Uni<ObjectVersion> edit(Kind<?> kind, Key key, String subresource, ObjectNode guardedPatch) {
    return send(kind, key, subresource, access.controller.editManager(), guardedPatch);
  }

  /** Makes a patch conflict unless the object is still at this version. */
  static ObjectNode guard(ObjectNode patch, @Nullable String uid, @Nullable String version) {
    if (uid == null || version == null) {
      throw new IllegalArgumentException("only an object that was read can be patched");
    }
    patch.withObjectProperty("metadata").put("uid", uid).put("resourceVersion", version);
    return patch;
  }

  Uni<Void> delete(Kind<?> kind, Key key, String uid) {
    ObjectNode options = Json.object().put("propagationPolicy", "Background");
    options.putObject("preconditions").put("uid", uid);
    return access.guarded(
        () -> {
          reader.deleted(uid);
          access.run.writing("delete", kind, key, "");
          return api()
              .send(HttpMethod.DELETE, access.url(kind, key), Json.bytes(options))
              .onFailure(e -> ApiException.hasCode(e, 409) || ApiException.isGone(e, key.name()))
              .recoverWithNull()
              .replaceWithVoid();
        });
  }

  /** Reads an object past the watch, and shows it in the cache. */
  Uni<Optional<ObjectVersion>> refresh(Kind<?> kind, Key key) {
    boolean self = access.isSelf(kind, key);
    Uni<Optional<ObjectVersion>> fresh =
        Uni.createFrom()
            .deferred(() -> reader.fetch(kind, key))
            .map(
                found -> {
                  // A successor of the run's object is left to the watch, which tells of the old
                  // one's going first.
                  if (self
                      && found.filter(now -> now.uid().equals(access.self().uid())).isEmpty()) {
                    replaced = true;
                    return Optional.empty();
                  }
                  return found;
                });
    Source source = access.sources.find(kind);
    return source == null
        ? fresh
        : source.track(key, fresh, found -> found.orElse(null), false, access.run.context());
  }

  private Uni<ObjectVersion> send(
      Kind<?> kind, Key key, String subresource, String manager, ObjectNode patch) {
    String url = managed(access.url(kind, key) + subresource, manager);
    return tracked(
        "patch", kind, key, subresource, api().write(HttpMethod.PATCH, url, patch, keyedAs(key)));
  }

  private Uni<ObjectVersion> tracked(
      String verb, Kind<?> kind, Key key, String subresource, Uni<ObjectVersion> call) {
    Source source = access.sources.find(kind);
    Run<?> run = access.run;
    return access.guarded(
        () -> {
          run.writing(verb, kind, key, subresource);
          if (source == null) {
            return call;
          }
          boolean self = access.isSelf(kind, key);
          Uni<ObjectVersion> noted = call.invoke(written -> run.reads().wrote(source, written));
          Uni<ObjectVersion> tracked =
              source.track(key, noted, Function.identity(), self, run.context());
          return (self ? tracked.invoke(run::wrote) : tracked)
              .onFailure(failure -> ApiException.hasCode(failure, 409))
              .call(() -> refresh(kind, key).onFailure().recoverWithNull());
        });
  }

  private ApiClient api() {
    return access.kube.api();
  }

  private String manager() {
    return access.controller.options.fieldManager;
  }

  static String managed(String url, String manager) {
    return url + "?fieldManager=" + Urls.escape(manager);
  }

  private static Keying keyedAs(Key key) {
    return (cluster, namespace, name) -> key;
  }
}
