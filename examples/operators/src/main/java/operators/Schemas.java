package operators;

import static java.nio.charset.StandardCharsets.UTF_8;

import api.Resource;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.smallrye.mutiny.Uni;
import java.util.Base64;
import runtime.Outcome;
import runtime.Request;
import runtime.Watch;
import verticles.Tenure;

/** Keeps a database schema and its user, whose password is in a Secret. */
record Schemas(Database database) {
  @Group("example.com")
  @Version("v1")
  record Schema(ObjectMeta metadata, Spec spec, Status status) implements Resource {}

  record Spec(String secret) {}

  record Status(String user, String error) {}

  void register(Tenure tenure) {
    tenure
        .controller("schemas", Schema.class)
        .finalizer("example.com/schema")
        .refersTo(Watch.of(Secret.class).metadataOnly(), schema -> schema.spec().secret())
        .errorStatus((schema, failure) -> new Status(null, failure.getMessage()))
        .reconcile(this::reconcile);
  }

  private Uni<Outcome> reconcile(Schema schema, Request request) {
    String user = request.namespace() + "." + schema.name();
    if (schema.deleting()) {
      return request.blocking(() -> database.drop(user)).replaceWith(Outcome.DONE);
    }
    return request
        .get(Secret.class, schema.spec().secret())
        .map(found -> found.orElseThrow(() -> new IllegalStateException("no such Secret")))
        .call(secret -> request.blocking(() -> database.ensure(user, password(secret))))
        .call(() -> request.applyStatus(new Status(user, null)))
        .replaceWith(Outcome.DONE);
  }

  private static String password(Secret secret) {
    return new String(Base64.getDecoder().decode(secret.getData().get("password")), UTF_8);
  }
}
