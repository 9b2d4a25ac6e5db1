package api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A set of applications. Others write it; these are the fields that Tenure reads. */
@Group(Resource.GROUP)
@Version(Resource.VERSION)
@Exported(value = Exported.APPLICATIONS, shared = true)
@JsonClassDescription("A MarketNetwork lists applications. Tenure reads it and never writes it.")
public record MarketNetwork(
    ObjectMeta metadata,
    @JsonPropertyDescription("What the network should run.") @Nullable Spec spec,
    @JsonPropertyDescription("What the network's own controller reports.") @Nullable Status status)
    implements Resource {

  /** What the network should run. */
  public record Spec(
      @JsonPropertyDescription("The applications. Of two with one name, the first counts.")
          @Nullable List<App> apps) {}

  /** One wanted application. */
  public record App(
      @JsonPropertyDescription("The name that a ChildApplication's spec.app refers to.")
          @Nullable String name,
      @JsonPropertyDescription("Whether it is switched off on purpose.")
          @Nullable Boolean stopped) {}

  /** What the network's controller reports. */
  public record Status(
      @JsonPropertyDescription("An entry per application. Of two with one name, the first counts.")
          @Nullable List<Entry> apps) {}

  /** Where one application is, and what it consists of. */
  public record Entry(
      @JsonPropertyDescription("The application's name.") @Nullable String name,
      @JsonPropertyDescription("The path of its workspace, below that of the network.")
          @Nullable String workspace,
      @JsonPropertyDescription("If set, a core process is expected in dev:<instance>.")
          @Nullable String instance,
      @JsonPropertyDescription("Stands in for the components while they cannot be read.")
          @Nullable List<Part> components) {}

  /** A component as the network last saw it. */
  public record Part(
      @JsonPropertyDescription("The component's kind.") @Nullable String kind,
      @JsonPropertyDescription("The component's name.") @Nullable String name,
      @JsonPropertyDescription("Whether it works.") @Nullable Boolean ready,
      @JsonPropertyDescription("Failed makes its application fail.") @Nullable String phase) {}
}
