package api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reports on one application of a {@link MarketNetwork}. */
@Group(Resource.GROUP)
@Version(Resource.VERSION)
@Exported(Exported.APPLICATIONS)
@JsonClassDescription(
    "A ChildApplication reports on one application of a MarketNetwork: its workspace, its core"
        + " process and its components. It creates and deletes nothing.")
@AdditionalPrinterColumn(name = "App", jsonPath = ".spec.app")
@AdditionalPrinterColumn(name = "Ready", jsonPath = Condition.READY_STATUS)
@AdditionalPrinterColumn(name = "Reason", jsonPath = Condition.READY_REASON)
@AdditionalPrinterColumn(name = "Workspace", jsonPath = ".status.workspace")
@AdditionalPrinterColumn(name = "Message", jsonPath = Condition.READY_MESSAGE, priority = 1)
@ValidationRule(value = "oldSelf.hasValue() || has(self.spec)", message = "spec is required")
public record ChildApplication(
    ObjectMeta metadata,
    @JsonPropertyDescription("Which application to report on.") @Nullable Spec spec,
    @JsonPropertyDescription("What was found.") @Nullable Status status)
    implements Resource {

  public static final String FINALIZER = "childapplication.socialweb.computer/workspace";

  /** On a workspace, names the application that it holds if the wanted path does not exist. */
  public static final String WORKSPACE_LABEL = "apps.socialweb.computer/application";

  /** Which application is meant. */
  public record Spec(
      @JsonPropertyDescription("Required. The MarketNetwork, in this workspace.") @Required
          @Nullable NetworkRef networkRef,
      @JsonPropertyDescription("Required. The application's name in the network: a DNS label.")
          @Required
          @Pattern("^" + Forms.LABEL + "$")
          @Nullable String app,
      @JsonPropertyDescription(
              "The path of the application's workspace, below this one. Default: the child named"
                  + " like the app. A single label has no effect.")
          @Size(max = 1024)
          @Pattern(Forms.EMPTY_OR + "^" + Forms.LABEL + "(:" + Forms.LABEL + ")*$")
          @Nullable String placement,
      @JsonPropertyDescription("For other tools. Tenure does not read it.")
          @Nullable String profile) {}

  /** Names a MarketNetwork. */
  public record NetworkRef(
      @JsonPropertyDescription("The MarketNetwork's name.") @Required @Size(min = 1)
          @Nullable String name) {}

  /** What was found. */
  public record Status(
      @JsonPropertyDescription("The metadata.generation that this describes.")
          @Nullable Long observedGeneration,
      @JsonPropertyDescription("The path of the application's workspace, even if it is missing.")
          @Nullable String workspace,
      @JsonPropertyDescription("The core HostProcess's unit, or else its name.")
          @Nullable String coreRef,
      @JsonPropertyDescription("The first 256 components, by kind and name. All count for Ready.")
          @Nullable List<Part> components,
      @JsonPropertyDescription("Failed, Orphaned, Progressing and Ready. Exactly one is True.")
          @Nullable List<Condition> conditions) {}

  /** One component. */
  public record Part(
      @JsonPropertyDescription("The component's kind.") String kind,
      @JsonPropertyDescription("The component's name.") String name,
      @JsonPropertyDescription("Whether it reports that it works.") boolean ready) {}
}
