package api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Shows a workspace the pools that are open to it. */
@Group(Resource.GROUP)
@Version(Resource.VERSION)
@Exported(Exported.APPLICATIONS)
@JsonClassDescription(
    "A PoolView lists the pools that are open to its workspace, and that workspace's own use.")
@AdditionalPrinterColumn(name = "Held", jsonPath = ".status.summary")
public record PoolView(
    ObjectMeta metadata,
    @JsonPropertyDescription("The pools, in the order in which a lease tries them.")
        @Nullable Status status)
    implements Resource {

  /** What the workspace may know of the pools. */
  public record Status(
      @JsonPropertyDescription("Each pool's name, with what is held of its quota.")
          @Nullable String summary,
      @JsonPropertyDescription("The pools that are open to it, or in which it holds something.")
          @Nullable List<Entry> pools) {}

  /** One pool. */
  public record Entry(
      @JsonPropertyDescription("The name to give as a lease's spec.pool.") @Nullable String name,
      @JsonPropertyDescription("IPv4, IPv6 or Port.") @Nullable String family,
      @JsonPropertyDescription("Its addresses or ports.") @Nullable List<String> ranges,
      @JsonPropertyDescription("The length of a lease that names none.")
          @Nullable Long prefixLength,
      @JsonPropertyDescription("The length of the largest block allowed.")
          @Nullable Long minPrefixLength,
      @JsonPropertyDescription("Whether it grants this workspace nothing new.")
          @Nullable Boolean closed,
      @JsonPropertyDescription("The lowest quota that applies, which may be shared with others.")
          @Nullable Long quota,
      @JsonPropertyDescription("How much of that this workspace's own leases take.")
          @Nullable Long held) {}
}
