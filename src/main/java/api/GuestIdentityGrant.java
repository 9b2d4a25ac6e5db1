package api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lets one guest fetch signed tokens for one audience. */
@Group(Resource.GROUP)
@Version(Resource.VERSION)
@Exported(Exported.COMPUTE_VMS)
@JsonClassDescription(
    "A GuestIdentityGrant lets one guest VM fetch signed tokens for one audience.")
@AdditionalPrinterColumn(name = "Guest", jsonPath = ".spec.computeVMRef.name")
@AdditionalPrinterColumn(name = "Audience", jsonPath = ".status.audience")
@AdditionalPrinterColumn(
    name = "State",
    jsonPath = ".status.conditions[?(@.type=='Applied')].reason")
@AdditionalPrinterColumn(name = "Error", jsonPath = ".status.lastError", priority = 1)
public record GuestIdentityGrant(
    ObjectMeta metadata,
    @JsonPropertyDescription("Who may fetch which tokens.") @Nullable Spec spec,
    @JsonPropertyDescription("Whether the workspace's identity server has applied it.")
        @Nullable Status status)
    implements Resource {

  /** What the tenant grants. */
  public record Spec(
      @JsonPropertyDescription("Required. The guest. It need not exist.")
          @Nullable GuestRef computeVMRef,
      @JsonPropertyDescription("Required. Must be guest- followed by computeVMRef.name.")
          @Nullable String entity,
      @JsonPropertyDescription("Required. The API that the tokens are for.") @Nullable String api,
      @JsonPropertyDescription("Required. The context within the API, such as a team.")
          @Nullable String actx,
      @JsonPropertyDescription("At most 32 words for the token's scope claim.")
          @Nullable List<String> scopes,
      @JsonPropertyDescription("At most 32 further claims. They are not secret.")
          @Nullable List<Claim> claims) {}

  /** A guest VM in this workspace. */
  public record GuestRef(
      @JsonPropertyDescription("A DNS subdomain of at most 58 characters.")
          @Nullable String name) {}

  /** One claim of the token. */
  public record Claim(
      @JsonPropertyDescription(
              "The claim's name. Those that the server or Tenure sets are refused.")
          @Nullable String name,
      @JsonPropertyDescription("Its text: at most 1 KiB, with no doubled brace.")
          @Nullable String value) {}

  /** What the identity server did with it. */
  public record Status(
      @JsonPropertyDescription("The metadata.generation that this describes.")
          @Nullable Long observedGeneration,
      @JsonPropertyDescription("Whether the guest can fetch tokens.") @Nullable Boolean applied,
      @JsonPropertyDescription("The name to ask for at identity/oidc/token/.")
          @Nullable String role,
      @JsonPropertyDescription("The aud claim of its tokens.") @Nullable String audience,
      @JsonPropertyDescription("Why it is not applied.") @Nullable String lastError,
      @JsonPropertyDescription("When this generation became applied (RFC 3339, UTC).")
          @Nullable String appliedAt,
      @JsonPropertyDescription("The guest's certificate on the host, as file:<path>.")
          @Nullable String clientCert,
      @JsonPropertyDescription("Its private key, in the same form.") @Nullable String clientKey,
      @JsonPropertyDescription("Applied, RoleConflict and Drifted.")
          @Nullable List<Condition> conditions) {}
}
