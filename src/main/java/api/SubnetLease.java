package api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Holds one CIDR block. */
@Group(Resource.GROUP)
@Version(Resource.VERSION)
@Exported(Exported.APPLICATIONS)
@JsonClassDescription(
    "A SubnetLease holds one CIDR block from the platform's pools until it is deleted.")
@AdditionalPrinterColumn(name = "Purpose", jsonPath = ".spec.purpose")
@AdditionalPrinterColumn(name = "Prefix", jsonPath = ".status.prefix")
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Holder", jsonPath = ".status.holderRef")
@AdditionalPrinterColumn(name = "Reason", jsonPath = Condition.READY_REASON)
@AdditionalPrinterColumn(name = "Pool", jsonPath = ".status.pool", priority = 1)
@AdditionalPrinterColumn(name = "Message", jsonPath = Condition.READY_MESSAGE, priority = 1)
public record SubnetLease(
    ObjectMeta metadata,
    @JsonPropertyDescription("What is asked for. Every field is optional.") @Nullable Spec spec,
    @JsonPropertyDescription("What was granted. Edits are rewritten from the ledger.")
        @Nullable Status status)
    implements Resource {

  /** What the tenant asks for. */
  @ValidationRule(
      value = "!has(self.parent) || !has(self.pool) || self.parent == '' || self.pool == ''",
      message = "a lease with a parent names no pool")
  @ValidationRule(
      value =
          "!has(self.prefixLength) || !has(self.prefix) || !isCIDR(self.prefix.trim())"
              + " || self.prefixLength in [0, cidr(self.prefix.trim()).prefixLength()]",
      message = "prefixLength contradicts prefix")
  public record Spec(
      @JsonPropertyDescription("The Cluster that the block is for. It need not exist.")
          @Nullable ClusterRef clusterRef,
      @JsonPropertyDescription("What the block is for: at most 253 characters, no slash.")
          @Pattern(Forms.KEY_PART)
          @Nullable String purpose,
      @JsonPropertyDescription(
              "A particular block or address, such as 10.100.7.0/24. The lease waits until it is free.")

          // Tenure also reads padding with zeros and IPv4 within IPv6, which isCIDR refuses.
          @ValidationRule(
              value =
                  "isCIDR(self.trim()) || isIP(self.trim()) || self.trim().matches("
                      + "'(?i)^$|/0[0-9]|0[0-9a-f]{4}|:[0-9]+[.]|^[0:]+ffff:')",
              message = "must be an address, or a CIDR block such as 10.100.7.0/24")
          @Nullable String prefix,
      @JsonPropertyDescription(
              "The pool to take it from. Default: the one that contains prefix, else the first"
                  + " that is open to this workspace.")
          @Pattern(Forms.POOL)
          @Nullable String pool,
      @JsonPropertyDescription(
              "The block's prefix length, such as 28. Default: that of prefix, else the pool's.")
          @Min(0)
          @Max(128)
          @Nullable Long prefixLength,
      @JsonPropertyDescription("IPv4 or IPv6: the first open pool of that family is used.")
          @Pattern("(?i)" + Forms.START + "|ipv4|ipv6" + Forms.END)
          @Nullable String family,
      @JsonPropertyDescription(
              "A SubnetLease of this workspace to take the value out of. The default length is then"
                  + " one address.")
          @Pattern(Forms.OBJECT_NAME)
          @Nullable String parent,
      @JsonPropertyDescription(Forms.ABOUT_CONFIG_MAP) @Pattern(Forms.OBJECT_NAME)
          @Nullable String configMap) {

    /** A spec that names no family, parent or ConfigMap. */
    public Spec(
        @Nullable ClusterRef clusterRef,
        @Nullable String purpose,
        @Nullable String prefix,
        @Nullable String pool,
        @Nullable Long prefixLength) {
      this(clusterRef, purpose, prefix, pool, prefixLength, null, null, null);
    }
  }

  /** What the ledger holds for it. */
  public record Status(
      @JsonPropertyDescription("Allocated with a grant, else Pending.") @Nullable String phase,
      @JsonPropertyDescription("The granted block.") @Nullable String prefix,
      @JsonPropertyDescription("For a /32 or /128, the address alone.") @Nullable String address,
      @JsonPropertyDescription(
              "The block's network address plus one. A block of one or two addresses has none, or"
                  + " its parent's.")
          @Nullable String gateway,
      @JsonPropertyDescription("The parent's block, that this one was taken out of.")
          @Nullable String parentPrefix,
      @JsonPropertyDescription("The parent's name.") @Nullable String parent,
      @JsonPropertyDescription("The pool that the block came from, or that the lease waits for.")
          @Nullable String pool,
      @JsonPropertyDescription("The ConfigMap that the lease has made.") @Nullable String configMap,
      @JsonPropertyDescription("The grant's key: workspace/cluster/purpose.")
          @Nullable String holderRef,
      @JsonPropertyDescription("When the block was granted (RFC 3339, UTC).")
          @Nullable String allocatedAt,
      @JsonPropertyDescription("The metadata.generation that this describes.")
          @Nullable Long observedGeneration,
      @JsonPropertyDescription("Ready is True once the spec is met; otherwise it says why not.")
          @Nullable List<Condition> conditions) {}
}
