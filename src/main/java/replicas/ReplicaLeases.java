package replicas;

import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.List;
import java.util.Map;
import kube.ApiException;
import kube.Kind;
import kube.client.ApiClient;
import kube.client.Failures;
import kube.client.Keying;
import kube.client.ObjectVersion;
import kube.watch.Update;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;
import settings.ReplicaSettings;
import settings.text.Durations;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Contexts;
import util.Json;
import util.Urls;

/** The calls on the coordination Leases in the home namespace. Used on {@link Kube}'s context. */
public final class ReplicaLeases {
  /** The Lease that names the state directory of the host-bound controllers. It never expires. */
  public static final String HOST = "tenure-host";

  public static final String PLACE = "socialweb.computer/place";

  public static final String LABEL = "socialweb.computer/membership";
  private static final Kind<Lease> KIND = Kind.of(Lease.class);
  private static final DateTimeFormatter MICROS =
      new DateTimeFormatterBuilder().appendInstant(6).toFormatter();

  private final Kube kube;
  private final ReplicaSettings timing;

  ReplicaLeases(Kube kube, ReplicaSettings timing) {
    this.kube = kube;
    this.timing = timing;
  }

  /** Where a Lease says that its replica or its state directory is. */
  public static String placeOf(JsonNode lease) {
    return lease.at("/metadata/annotations").path(PLACE).asString("?");
  }

  Future<ApiClient.Listing> list() {
    return call(kube.api().list(selection(), Keying.VERBATIM));
  }

  Multi<List<Update>> watch() {
    return kube.watchUrl(selection());
  }

  /** Creates a replica's Lease, or changes it if it is still at the given version. */
  Future<ObjectVersion> renew(
      String name,
      String place,
      ReplicaRecord claims,
      Map<String, String> annotations,
      @Nullable ObjectVersion last) {
    ObjectNode lease = lease(name, "replica", name, place);
    annotations.forEach(lease.withObject("/metadata/annotations")::put);
    lease.withObject("/metadata/annotations").put(ReplicaRecord.ANNOTATION, claims.text());
    lease
        .withObject("/spec")
        .put("leaseDurationSeconds", timing.leaseDuration().toSeconds())
        .put("renewTime", MICROS.format(Instant.now()));
    if (last == null) {
      return create(lease);
    }
    // Without the uid, the server would create a Lease again that the others have deleted.
    lease.withObject("/metadata").put("uid", last.uid()).put("resourceVersion", last.version());
    return call(kube.api().write(HttpMethod.PUT, url(name), lease, Keying.VERBATIM));
  }

  Future<ObjectVersion> bindHost(String identity, String place) {
    return create(lease(HOST, "host", identity, place));
  }

  /** Succeeds only if the Lease is gone. */
  Future<?> delete(String name, Map<String, String> preconditions) {
    byte[] options = Json.bytes(Map.of("preconditions", preconditions));
    return call(
        kube.api()
            .send(HttpMethod.DELETE, url(name), options)
            .replaceWithVoid()
            .onFailure(failure -> ApiException.isGone(failure, name))
            .recoverWithNull());
  }

  /** Stops waiting without cancelling, so that the client still finds a dead connection. */
  <T> Future<T> within(Duration limit, Future<T> work) {
    Promise<T> result = Promise.promise();
    long timer =
        kube.vertx()
            .setTimer(
                limit.toMillis(),
                id ->
                    result.tryFail(
                        Failures.unanswered(
                            kube.home(KIND), "no answer in " + Durations.format(limit))));
    work.andThen(done -> kube.vertx().cancelTimer(timer))
        .onComplete(result::tryComplete, result::tryFail);
    return result.future();
  }

  private Future<ObjectVersion> create(ObjectNode lease) {
    return call(kube.api().write(HttpMethod.POST, kube.home(KIND), lease, Keying.VERBATIM));
  }

  /** One call that hangs must leave time for another before the replica has to stop. */
  private <T> Future<T> call(Uni<T> request) {
    return within(timing.leaseDuration().dividedBy(3), Contexts.future(request));
  }

  private static ObjectNode lease(String name, String role, String holder, String place) {
    ObjectNode lease = Json.object().put("apiVersion", KIND.apiVersion()).put("kind", KIND.name());
    ObjectNode metadata = lease.putObject("metadata").put("name", name);
    metadata.putObject("labels").put(LABEL, role);
    metadata.putObject("annotations").put(PLACE, place);
    lease.putObject("spec").put("holderIdentity", holder);
    return lease;
  }

  private String selection() {
    return kube.home(KIND) + "?labelSelector=" + Urls.escape(LABEL);
  }

  private String url(String name) {
    return kube.home(KIND) + "/" + Urls.segment(name);
  }
}
