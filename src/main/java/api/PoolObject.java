package api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A pool as an object in the home namespace. Its spec has the keys of a pool in the config, whose
 * record checks it and gives its schema.
 */
@AdditionalPrinterColumn(name = "Ranges", jsonPath = ".status.ranges")
@AdditionalPrinterColumn(
    name = "Capacity",
    jsonPath = ".status.capacity",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(
    name = "Held",
    jsonPath = ".status.held",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(
    name = "Free",
    jsonPath = ".status.free",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(
    name = "Waiting",
    jsonPath = ".status.waiting",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(name = "Reason", jsonPath = Condition.READY_REASON)
@AdditionalPrinterColumn(name = "Message", jsonPath = Condition.READY_MESSAGE, priority = 1)
public sealed interface PoolObject extends Resource {
  String ABOUT_SPEC = "The keys of a pool in the config. The object's name is the pool's.";
  String ABOUT_STATUS = "The pool's use, in blocks of its prefixLength or in ports.";

  @Nullable JsonNode spec();

  @Nullable Status status();

  /** A pool of addresses. */
  @Group(GROUP)
  @Version(VERSION)
  @JsonClassDescription("A SubnetPool in Tenure's home namespace is what SubnetLeases draw from.")
  record SubnetPool(
      ObjectMeta metadata,
      @JsonPropertyDescription(ABOUT_SPEC) @Nullable JsonNode spec,
      @JsonPropertyDescription(ABOUT_STATUS) @Nullable Status status)
      implements PoolObject {}

  /** A pool of the host's ports. */
  @Group(GROUP)
  @Version(VERSION)
  @JsonClassDescription("A PortPool in Tenure's home namespace is what PortLeases draw from.")
  record PortPool(
      ObjectMeta metadata,
      @JsonPropertyDescription(ABOUT_SPEC) @Nullable JsonNode spec,
      @JsonPropertyDescription(ABOUT_STATUS) @Nullable Status status)
      implements PoolObject {}

  /** How a pool fares. */
  record Status(
      @JsonPropertyDescription("The metadata.generation that this describes.")
          @Nullable Long observedGeneration,
      @JsonPropertyDescription("The ranges in force.") @Nullable String ranges,
      @JsonPropertyDescription("How much it has, less exclusions.") @Nullable Long capacity,
      @JsonPropertyDescription("How much is granted, rounded up.") @Nullable Long held,
      @JsonPropertyDescription("How much is cooling or kept, rounded up.") @Nullable Long cooling,
      @JsonPropertyDescription("How much is free, rounded down.") @Nullable Long free,
      @JsonPropertyDescription("How many leases wait for it, on all replicas.")
          @Nullable Long waiting,
      @JsonPropertyDescription(
              "The last spec that was accepted, as JSON. It stays in force while an edit is"
                  + " refused.")
          @Nullable String accepted,
      @JsonPropertyDescription("Ready; and ServiceRangeOverlap or ConfigsDiffer, if so.")
          @Nullable List<Condition> conditions) {}
}
