package kube.kcp;

import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.util.Set;
import java.util.function.Supplier;
import kube.Availability;
import kube.watch.Update;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.Retrying;

/**
 * Asks kcp whether the operator may read an export. kcp answers "access denied" to much else, and
 * nothing at all while no workspace binds the export. Confined to {@link Kube}'s context.
 */
final class KcpRole {
  private static final String REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";

  private final Kube kube;
  private final Supplier<String> export;
  private final Runnable onChange;
  private final Retrying review;
  private Update.@Nullable State obstacle;
  private boolean asked;

  KcpRole(Kube kube, Supplier<String> export, Runnable onChange) {
    this.kube = kube;
    this.export = export;
    this.onChange = onChange;
    review = kube.problems().retrying("cannot check the operator's roles", this::ask);
  }

  /** What is in the way: a missing role, or that the first answer has yet to come. */
  Update.@Nullable State obstacle() {
    return obstacle;
  }

  void check() {
    if (!asked) {
      asked = true;
      obstacle = Update.State.LOADING;
    }
    review.request();
  }

  void close() {
    review.cancel();
  }

  private Uni<?> ask() {
    ObjectNode question = Json.object();
    question
        .withObject("/spec/resourceAttributes")
        .put("verb", "list")
        .put("group", Kcp.EXPORT.group())
        .put("resource", Kcp.EXPORT.plural())
        .put("subresource", "content")
        .put("name", export.get());
    return kube.api()
        .send(HttpMethod.POST, kube.provider().homeRoot() + REVIEWS, Json.bytes(question))
        .invoke(
            answer -> take(Json.MAPPER.readTree(answer).at("/status/allowed").asBoolean(false)));
  }

  private void take(boolean allowed) {
    String problem =
        "the operator has no role for the export %s; in the provider workspace, grant it"
                .formatted(export.get())
            + " apiexports/content for that name";
    obstacle = allowed ? null : new Update.State(Availability.FORBIDDEN, problem, Set.of());
    if (!allowed) {
      review.requestAfter(Duration.ofSeconds(2));
    }
    onChange.run();
  }
}
