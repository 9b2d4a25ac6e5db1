package api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A tenant's cluster. Other controllers write it too; only what Tenure knows is declared. */
@Group(Resource.GROUP)
@Version(Resource.VERSION)
@Exported(value = Exported.CLUSTERS, shared = true)
@JsonClassDescription(
    "A Cluster is a tenant's cluster. Tenure reports its API server front and held ports.")
@AdditionalPrinterColumn(name = "Account", jsonPath = ".spec.account")
@AdditionalPrinterColumn(name = "Front", jsonPath = ".status.front.address")
@AdditionalPrinterColumn(
    name = "Ready",
    jsonPath = ".status.front.ready",
    type = AdditionalPrinterColumn.Type.BOOLEAN)
@AdditionalPrinterColumn(name = "Message", jsonPath = ".status.front.message", priority = 1)
public record Cluster(
    ObjectMeta metadata,
    @JsonPropertyDescription("What the cluster's own controllers act on.") @Nullable Spec spec,
    @JsonPropertyDescription("Tenure writes front; every other field belongs to someone else.")
        @Nullable Status status)
    implements Resource {

  /** What the tenant asks for. Tenure acts on none of it. */
  public record Spec(
      @Required @JsonPropertyDescription("The account that the cluster belongs to.") String account,
      @JsonPropertyDescription("Whether the cluster should run.") @Nullable Boolean running) {}

  /** Tenure's part of the status. */
  public record Status(
      @JsonPropertyDescription("The API server front and the held ports. Edits are undone.")
          @Nullable FrontStatus front) {}

  /** How the cluster is reached. */
  public record FrontStatus(
      @JsonPropertyDescription("The front's stable host:port.") @Nullable String address,
      @JsonPropertyDescription("Whether the front and its backend both answer.") boolean ready,
      @JsonPropertyDescription("Why it is not ready.") @Nullable String message,
      @JsonPropertyDescription("The front's holds and the cluster's port grants, by port.")
          @JsonInclude(JsonInclude.Include.NON_EMPTY)
          @Nullable List<HeldPort> heldPorts) {}

  /** A host port that is kept for the cluster. */
  public record HeldPort(
      @JsonPropertyDescription("The port's number.") long port,
      @JsonPropertyDescription("The hold's name, or the grant's purpose.") String purpose,
      @JsonPropertyDescription("cluster/front for a hold, else the grant's key.")
          String holderRef) {}
}
