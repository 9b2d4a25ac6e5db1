package api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Holds one host port. */
@Group(Resource.GROUP)
@Version(Resource.VERSION)
@Exported(Exported.APPLICATIONS)
@JsonClassDescription(
    "A PortLease holds one host port from the platform's pools until it is deleted.")
@AdditionalPrinterColumn(name = "Purpose", jsonPath = ".spec.purpose")
@AdditionalPrinterColumn(
    name = "Port",
    jsonPath = ".status.port",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Holder", jsonPath = ".status.holderRef")
@AdditionalPrinterColumn(name = "Reason", jsonPath = Condition.READY_REASON)
@AdditionalPrinterColumn(name = "Pool", jsonPath = ".status.pool", priority = 1)
@AdditionalPrinterColumn(name = "Message", jsonPath = Condition.READY_MESSAGE, priority = 1)
public record PortLease(
    ObjectMeta metadata,
    @JsonPropertyDescription("What is asked for. Every field is optional.") @Nullable Spec spec,
    @JsonPropertyDescription("What was granted. Edits are rewritten from the ledger.")
        @Nullable Status status)
    implements Resource {

  /** What the tenant asks for. */
  public record Spec(
      @JsonPropertyDescription("The Cluster that the port is for. It need not exist.")
          @Nullable ClusterRef clusterRef,
      @JsonPropertyDescription("What the port is for: at most 253 characters, no slash.")
          @Pattern(Forms.KEY_PART)
          @Nullable String purpose,
      @JsonPropertyDescription("A particular port. The lease waits until it is free.")
          @Min(0)
          @Max(65535)
          @Nullable Long port,
      @JsonPropertyDescription(
              "The pool to take it from. Default: the one that contains port, else the first"
                  + " that is open to this workspace.")
          @Pattern(Forms.POOL)
          @Nullable String pool,
      @JsonPropertyDescription(Forms.ABOUT_CONFIG_MAP) @Pattern(Forms.OBJECT_NAME)
          @Nullable String configMap) {

    /** A spec that names no ConfigMap. */
    public Spec(
        @Nullable ClusterRef clusterRef,
        @Nullable String purpose,
        @Nullable Long port,
        @Nullable String pool) {
      this(clusterRef, purpose, port, pool, null);
    }
  }

  /** What the ledger holds for it. */
  public record Status(
      @JsonPropertyDescription("Allocated with a grant, else Pending.") @Nullable String phase,
      @JsonPropertyDescription("The granted port.") @Nullable Long port,
      @JsonPropertyDescription("The pool that the port came from, or that the lease waits for.")
          @Nullable String pool,
      @JsonPropertyDescription("The ConfigMap that the lease has made.") @Nullable String configMap,
      @JsonPropertyDescription("The grant's key: workspace/cluster/purpose.")
          @Nullable String holderRef,
      @JsonPropertyDescription("When the port was granted (RFC 3339, UTC).")
          @Nullable String allocatedAt,
      @JsonPropertyDescription("The metadata.generation that this describes.")
          @Nullable Long observedGeneration,
      @JsonPropertyDescription("Ready is True once the spec is met; otherwise it says why not.")
          @Nullable List<Condition> conditions) {}
}
