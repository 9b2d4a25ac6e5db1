package kube.workspaces;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import kube.ApiException;
import kube.Kind;
import kube.client.ObjectVersion;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Contexts;
import util.Json;

/** Tells tenants what they should notice, as Kubernetes Events. Safe from any context. */
public final class Notices {
  private static final Logger LOG = LoggerFactory.getLogger(Notices.class);
  private static final Kind<GenericKubernetesResource> EVENT =
      Kind.generic("", "v1", "Event", "events", true);
  private static final int MAX_MESSAGE = 1000;

  private final Kube kube;
  private final NoticeLimits limits = new NoticeLimits();

  public Notices(Kube kube) {
    this.kube = kube;
  }

  /** Reports a refusal or failure on an object. It never fails and never holds up the caller. */
  public void warn(
      String controller,
      String export,
      Kind<?> kind,
      ObjectVersion object,
      String reason,
      String message) {
    String workspace = object.key().workspace();
    String subject = object.uid() + " " + object.generation() + " " + reason;
    if (!limits.admit(workspace, subject, System.nanoTime())) {
      return;
    }
    Contexts.later(
        kube.context(),
        () ->
            Uni.createFrom()
                .deferred(
                    () -> send(export, workspace, event(controller, kind, object, reason, message)))
                .subscribe()
                .with(sent -> {}, failure -> failed(workspace, failure)));
  }

  private Uni<?> send(String export, String workspace, ObjectNode event) {
    String namespace = event.path("metadata").path("namespace").asString();
    String url = kube.provider().collection(export, EVENT, workspace, namespace);
    return url == null || kube.watches().closed()
        ? Uni.createFrom().voidItem()
        : kube.api().send(HttpMethod.POST, url, Json.bytes(event));
  }

  /** A refusal is routine: a kcp tenant need not accept the claim, and namespaces terminate. */
  private void failed(String workspace, Throwable failure) {
    if (ApiException.hasCode(failure, 403) || ApiException.hasCode(failure, 404)) {
      limits.mute(workspace, System.nanoTime());
    }
    LOG.debug("No Event was written in {}: {}", workspace, failure.getMessage());
  }

  private static ObjectNode event(
      String controller, Kind<?> kind, ObjectVersion object, String reason, String message) {
    String namespace =
        object.summarised().summary(JsonNode.class).at("/metadata/namespace").asString("");
    String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    ObjectNode event =
        Json.object()
            .put("apiVersion", EVENT.apiVersion())
            .put("kind", EVENT.name())
            .put("type", "Warning")
            .put("reason", reason)
            .put("message", message.substring(0, Math.min(message.length(), MAX_MESSAGE)))
            .put("firstTimestamp", now)
            .put("lastTimestamp", now)
            .put("count", 1);
    event
        .putObject("metadata")
        .put("generateName", "tenure-")
        .put("namespace", namespace.isEmpty() ? "default" : namespace);
    event.putObject("source").put("component", "tenure/" + controller);
    event
        .putObject("involvedObject")
        .put("apiVersion", kind.apiVersion())
        .put("kind", kind.name())
        .put("namespace", namespace)
        .put("name", object.key().name())
        .put("uid", object.uid());
    return event;
  }
}
