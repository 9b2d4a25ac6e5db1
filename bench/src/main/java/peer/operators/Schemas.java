package peer.operators;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.Cleaner;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.DeleteControl;
import io.javaoperatorsdk.operator.api.reconciler.ErrorStatusUpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import java.sql.SQLException;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import operators.Database;

/** The example's Schema operator. */
record Schemas(Database database) implements Reconciler<Schemas.Schema>, Cleaner<Schemas.Schema> {
  /** The kind. */
  @Group("example.com")
  @Version("v1")
  public static class Schema extends CustomResource<Spec, Status> implements Namespaced {}

  record Spec(String secret) {}

  record Status(String user, String error) {}

  @Override
  public List<EventSource<?, Schema>> prepareEventSources(EventSourceContext<Schema> context) {
    var schemas = context.getPrimaryCache();
    schemas.addIndexer("secret", schema -> List.of(secretOf(schema).toString()));
    var secrets =
        InformerEventSourceConfiguration.from(Secret.class, Schema.class)
            .withPrimaryToSecondaryMapper((Schema schema) -> Set.of(secretOf(schema)))
            .withSecondaryToPrimaryMapper(
                secret ->
                    schemas.byIndex("secret", ResourceID.fromResource(secret).toString()).stream()
                        .map(ResourceID::fromResource)
                        .collect(Collectors.toSet()));
    return List.of(new InformerEventSource<>(secrets.build(), context));
  }

  @Override
  public UpdateControl<Schema> reconcile(Schema schema, Context<Schema> context)
      throws SQLException {
    Secret secret =
        context
            .getSecondaryResource(Secret.class)
            .orElseThrow(() -> new IllegalStateException("no such Secret"));
    database.ensure(user(schema), password(secret));
    schema.setStatus(new Status(user(schema), null));
    return UpdateControl.patchStatus(schema);
  }

  @Override
  public DeleteControl cleanup(Schema schema, Context<Schema> context) throws SQLException {
    database.drop(user(schema));
    return DeleteControl.defaultDelete();
  }

  @Override
  public ErrorStatusUpdateControl<Schema> updateErrorStatus(
      Schema schema, Context<Schema> context, Exception failure) {
    schema.setStatus(new Status(null, failure.getMessage()));
    return ErrorStatusUpdateControl.patchStatus(schema);
  }

  private static ResourceID secretOf(Schema schema) {
    return new ResourceID(schema.getSpec().secret(), schema.getMetadata().getNamespace());
  }

  private static String user(Schema schema) {
    return schema.getMetadata().getNamespace() + "." + schema.getMetadata().getName();
  }

  private static String password(Secret secret) {
    return new String(Base64.getDecoder().decode(secret.getData().get("password")), UTF_8);
  }
}
