package api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The kinds that an application is made of. Others write them; Tenure reads two status fields. */
@AdditionalPrinterColumn(
    name = "Ready",
    jsonPath = ".status.ready",
    type = AdditionalPrinterColumn.Type.BOOLEAN)
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
public sealed interface Component extends Resource {
  String ABOUT = "One part of an application. Tenure reads its status and never writes it.";
  String ABOUT_STATUS = "What the component's own controller reports.";

  /** Every kind, by name. */
  List<Class<? extends Component>> KINDS =
      List.of(
          Bidder.class,
          DispatcherTLS.class,
          GatewayAPI.class,
          GuestControlPlane.class,
          IngressProxy.class,
          Pds.class,
          Plc.class,
          PolicyEngine.class,
          Relay.class,
          Requester.class,
          SshServer.class);

  /** The fields that a ChildApplication goes by. */
  record Status(
      @JsonPropertyDescription("Whether the component works.") @Nullable Boolean ready,
      @JsonPropertyDescription("Failed makes its application fail.") @Nullable String phase) {}

  /** A component of kind Bidder. */
  @Group(GROUP)
  @Version(VERSION)
  @Plural("bidders")
  @Exported(value = Exported.APPLICATIONS, shared = true)
  @JsonClassDescription(ABOUT)
  record Bidder(ObjectMeta metadata, @JsonPropertyDescription(ABOUT_STATUS) @Nullable Status status)
      implements Component {}

  /** A component of kind DispatcherTLS. */
  @Group(GROUP)
  @Version(VERSION)
  @Plural("dispatchertlses")
  @Exported(value = Exported.APPLICATIONS, shared = true)
  @JsonClassDescription(ABOUT)
  record DispatcherTLS(
      ObjectMeta metadata, @JsonPropertyDescription(ABOUT_STATUS) @Nullable Status status)
      implements Component {}

  /** A component of kind GatewayAPI. */
  @Group(GROUP)
  @Version(VERSION)
  @Plural("gatewayapis")
  @Exported(value = Exported.APPLICATIONS, shared = true)
  @JsonClassDescription(ABOUT)
  record GatewayAPI(
      ObjectMeta metadata, @JsonPropertyDescription(ABOUT_STATUS) @Nullable Status status)
      implements Component {}

  /** A component of kind GuestControlPlane. */
  @Group(GROUP)
  @Version(VERSION)
  @Plural("guestcontrolplanes")
  @Exported(value = Exported.APPLICATIONS, shared = true)
  @JsonClassDescription(ABOUT)
  record GuestControlPlane(
      ObjectMeta metadata, @JsonPropertyDescription(ABOUT_STATUS) @Nullable Status status)
      implements Component {}

  /** A component of kind IngressProxy. */
  @Group(GROUP)
  @Version(VERSION)
  @Plural("ingressproxies")
  @Exported(value = Exported.APPLICATIONS, shared = true)
  @JsonClassDescription(ABOUT)
  record IngressProxy(
      ObjectMeta metadata, @JsonPropertyDescription(ABOUT_STATUS) @Nullable Status status)
      implements Component {}

  /** A component of kind Pds. */
  @Group(GROUP)
  @Version(VERSION)
  @Plural("pds")
  @Exported(value = Exported.APPLICATIONS, shared = true)
  @JsonClassDescription(ABOUT)
  record Pds(ObjectMeta metadata, @JsonPropertyDescription(ABOUT_STATUS) @Nullable Status status)
      implements Component {}

  /** A component of kind Plc. */
  @Group(GROUP)
  @Version(VERSION)
  @Plural("plcs")
  @Exported(value = Exported.APPLICATIONS, shared = true)
  @JsonClassDescription(ABOUT)
  record Plc(ObjectMeta metadata, @JsonPropertyDescription(ABOUT_STATUS) @Nullable Status status)
      implements Component {}

  /** A component of kind PolicyEngine. */
  @Group("policy." + GROUP)
  @Version(VERSION)
  @Plural("policyengines")
  @Exported(value = Exported.APPLICATIONS, shared = true)
  @JsonClassDescription(ABOUT)
  record PolicyEngine(
      ObjectMeta metadata, @JsonPropertyDescription(ABOUT_STATUS) @Nullable Status status)
      implements Component {}

  /** A component of kind Relay. */
  @Group(GROUP)
  @Version(VERSION)
  @Plural("relays")
  @Exported(value = Exported.APPLICATIONS, shared = true)
  @JsonClassDescription(ABOUT)
  record Relay(ObjectMeta metadata, @JsonPropertyDescription(ABOUT_STATUS) @Nullable Status status)
      implements Component {}

  /** A component of kind Requester. */
  @Group(GROUP)
  @Version(VERSION)
  @Plural("requesters")
  @Exported(value = Exported.APPLICATIONS, shared = true)
  @JsonClassDescription(ABOUT)
  record Requester(
      ObjectMeta metadata, @JsonPropertyDescription(ABOUT_STATUS) @Nullable Status status)
      implements Component {}

  /** A component of kind SshServer. */
  @Group(GROUP)
  @Version(VERSION)
  @Plural("sshservers")
  @Exported(value = Exported.APPLICATIONS, shared = true)
  @JsonClassDescription(ABOUT)
  record SshServer(
      ObjectMeta metadata, @JsonPropertyDescription(ABOUT_STATUS) @Nullable Status status)
      implements Component {}
}
