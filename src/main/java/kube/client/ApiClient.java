package kube.client;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import kube.ApiException;
import kube.client.ApiCall.Message;
import org.jspecify.annotations.Nullable;
import util.Json;
import util.Urls;

/**
 * Non-blocking calls to API servers, over HTTP/2 where it is offered. Every call has a deadline, is
 * stopped when its {@code Uni} is cancelled, and answers on the context that subscribed.
 */
public final class ApiClient {
  private static final String JSON = "application/json";
  private static final String MERGE_PATCH = "application/merge-patch+json";
  private static final String APPLY = "application/apply-patch+yaml";
  private static final String METADATA =
      "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata";
  private static final String METADATA_LIST = METADATA + "List," + JSON;

  /** Told of each answer, on the caller's context. The code is 0 if none came. */
  @FunctionalInterface
  public interface Listener {
    void answered(String method, String host, int code);
  }

  /** A complete list, and the version to watch from. */
  public record Listing(List<ObjectVersion> items, String version) {}

  private final Vertx vertx;
  private final Duration deadline;
  private final Credentials credentials;
  private final Listener listener;
  private volatile @Nullable String home;

  public ApiClient(
      Vertx vertx,
      Connection connection,
      WorkerExecutor worker,
      Duration deadline,
      Listener listener) {
    this.vertx = vertx;
    this.deadline = deadline;
    this.listener = listener;
    credentials = new Credentials(vertx.getOrCreateContext(), connection, worker);
  }

  /** The server's URL from the kubeconfig. */
  public String server() {
    return connection().server();
  }

  Connection connection() {
    return credentials.current().connection();
  }

  /** Reads one object. Its absence is a result; a kind or path that is unknown is a failure. */
  public Uni<Optional<ObjectVersion>> get(String collection, String name, Keying keying) {
    if (!Urls.isName(name)) {
      return Uni.createFrom().item(Optional.empty());
    }
    return send(HttpMethod.GET, collection + "/" + Urls.segment(name), null)
        .map(body -> Optional.of(ObjectScanner.object(body, keying)))
        .onFailure(failure -> ApiException.isGone(failure, name))
        .recoverWithItem(Optional.empty());
  }

  /** Sends a write and returns the object that it left. PATCH is a merge patch. */
  public Uni<ObjectVersion> write(HttpMethod method, String url, Object body, Keying keying) {
    return send(method, url, Json.bytes(body)).map(answer -> ObjectScanner.object(answer, keying));
  }

  /** Sends a forced server-side apply, and returns the object that it left. */
  public Uni<ObjectVersion> apply(String url, Object body, Keying keying) {
    String forced = withQuery(url, "force=true");
    return start(
            new Message(
                HttpMethod.PATCH,
                forced,
                JSON,
                APPLY,
                Json.bytes(body),
                null,
                deadline,
                Exchange.MAX_BODY))
        .map(answer -> ObjectScanner.object(answer, keying));
  }

  /** Reads every page of a consistent list. Any page's failure fails it all. */
  public Uni<Listing> list(String collection, Keying keying) {
    return Uni.createFrom()
        .deferred(
            () -> {
              List<ObjectVersion> items = new ArrayList<>();
              return list(collection, keying, false, items::add).map(at -> new Listing(items, at));
            });
  }

  /** The same, but it hands out each object and keeps none. It answers with the list's version. */
  public Uni<String> list(
      String collection, Keying keying, boolean metadataOnly, Consumer<ObjectVersion> each) {
    String accept = metadataOnly ? METADATA_LIST : JSON;
    Pager.Source pages = (query, most) -> read(withQuery(collection, query), accept, most);
    return Uni.createFrom().deferred(() -> new Pager(pages, keying, each).read());
  }

  /** The version that a list of the collection would have now. */
  public Uni<String> version(String collection) {
    return read(withQuery(collection, "limit=1"), METADATA_LIST, Exchange.MAX_BODY)
        .map(body -> ObjectScanner.page(body, Keying.VERBATIM, item -> {}).version());
  }

  private Uni<byte[]> read(String url, String accept, int maxBytes) {
    return start(new Message(HttpMethod.GET, url, accept, JSON, null, null, deadline, maxBytes));
  }

  private Uni<byte[]> start(Message message) {
    return Uni.createFrom()
        .emitter(
            emitter ->
                new ApiCall(
                        vertx.getOrCreateContext(),
                        credentials,
                        listener,
                        message,
                        laneOf(message),
                        emitter)
                    .start());
  }

  /** Sends any call, and returns the body of a 2xx answer or fails with {@link ApiException}. */
  public Uni<byte[]> send(HttpMethod method, String url, byte @Nullable [] body) {
    String type = method.equals(HttpMethod.PATCH) ? MERGE_PATCH : JSON;
    return start(new Message(method, url, JSON, type, body, null, deadline, Exchange.MAX_BODY));
  }

  /** Streams a watch's bytes until the server ends it, or it has been open too long. */
  public Uni<byte[]> watch(
      String collection,
      String version,
      boolean metadataOnly,
      Duration duration,
      Consumer<Buffer> sink) {
    String query =
        "watch=true&allowWatchBookmarks=true&timeoutSeconds="
            + duration.toSeconds()
            + "&resourceVersion="
            + Urls.escape(version);
    String url = withQuery(collection, query);
    Duration limit = duration.plus(duration.dividedBy(4)).plusSeconds(1);
    String accept = metadataOnly ? METADATA + "," + JSON : JSON;
    return start(
        new Message(HttpMethod.GET, url, accept, JSON, null, sink, limit, Exchange.MAX_BODY));
  }

  public Future<Void> close() {
    return credentials.close().mapEmpty();
  }

  public void setHome(String namespace) {
    home = "/namespaces/" + namespace + "/";
  }

  private Transport.Lane laneOf(Message message) {
    String part = home;
    String url = message.url();
    if (message.sink() != null) {
      boolean tenants = url.contains("/namespaces/") && (part == null || !url.contains(part));
      return tenants ? Transport.Lane.NAMESPACE_WATCHES : Transport.Lane.WATCHES;
    }
    return part != null && url.contains(part) && !url.contains("/services/apiexport/")
        ? Transport.Lane.HOME
        : Transport.Lane.CALLS;
  }

  private static String withQuery(String url, String query) {
    return url + (url.indexOf('?') < 0 ? "?" : "&") + query;
  }
}
