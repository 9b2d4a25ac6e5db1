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
@ValidationRule(value = "oldSelf.hasValue() || has(self.spec)", message = "spec is required")
public record GuestIdentityGrant(
    ObjectMeta metadata,
    @JsonPropertyDescription("Who may fetch which tokens.") @Nullable Spec spec,
    @JsonPropertyDescription("Whether the workspace's identity server has applied it.")
        @Nullable Status status)
    implements Resource {

  /** The names that the server or Tenure sets in a token, as a regular expression. */
  public static final String RESERVED_CLAIMS =
      "iss|sub|aud|exp|iat|nbf|jti|azp|namespace|nonce|auth_time|at_hash|c_hash"
          + "|computevm|api|actx|scope";

  private static final String WORD = "^[A-Za-z0-9._:~/@-]{1,253}$";

  /** What the tenant grants. */
  @ValidationRule(
      value = "self.entity.trim() == 'guest-' + self.computeVMRef.name",
      message = "entity must be guest- followed by computeVMRef.name")
  public record Spec(
      @JsonPropertyDescription("Required. The guest. It need not exist.") @Required
          @Nullable GuestRef computeVMRef,
      @JsonPropertyDescription("Required. Must be guest- followed by computeVMRef.name.") @Required
          @Nullable String entity,
      @JsonPropertyDescription("Required. The API that the tokens are for.")
          @Required
          @Pattern("^[A-Za-z0-9._:~-]{1,253}$")
          @Nullable String api,
      @JsonPropertyDescription("Required. The context within the API, such as a team.")
          @Required
          @Pattern(WORD)
          @Nullable String actx,
      @JsonPropertyDescription("At most 32 words for the token's scope claim.") @Size(max = 32)
          @Nullable List<@Pattern(WORD) String> scopes,
      @JsonPropertyDescription("At most 32 further claims. They are not secret.")
          @Size(max = 32)
          @ValidationRule(
              value = "self.all(c, !c.name.matches('^(" + RESERVED_CLAIMS + ")$'))",
              message = "a claim's name is reserved")
          @ValidationRule(
              value = "self.all(c, !has(c.value) || !c.value.matches('[{]{2}|[}]{2}'))",
              message = "a claim's value holds a doubled brace")
          @Nullable List<Claim> claims,
      @JsonPropertyDescription(
              "A Secret that Tenure makes and renews, with the guest's certificate, the CA and the address.")
          @Size(max = 253)
          @Pattern(Forms.SECRET)
          @Nullable String secretName) {}

  /** A guest VM in this workspace. */
  public record GuestRef(
      @JsonPropertyDescription("A DNS subdomain of at most 58 characters.")
          @Required
          @Size(max = 58)
          @Pattern("^" + Forms.LABEL + "(\\." + Forms.LABEL + ")*$")
          @Nullable String name) {}

  /** One claim of the token. */
  public record Claim(
      @JsonPropertyDescription(
              "The claim's name. Those that the server or Tenure sets are refused.")
          @Required
          @Pattern("^[A-Za-z_][A-Za-z0-9_.-]{0,63}$")
          @Nullable String name,
      @JsonPropertyDescription("Its text: at most 1 KiB, with no doubled brace.") @Size(max = 1024)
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
      @JsonPropertyDescription("Applied, RoleConflict, Drifted and, with a secretName, Delivered.")
          @Nullable List<Condition> conditions) {}
}
