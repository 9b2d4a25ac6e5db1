package api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One OpenBao process on the host, kept unsealed and configured. */
@Group(Resource.GROUP)
@Version(Resource.VERSION)
@Exported(Exported.HOST_PROCESSES)
@JsonClassDescription(
    "An OpenBaoServer is an OpenBao process that Tenure starts, unseals and configures.")
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Address", jsonPath = ".status.address")
@AdditionalPrinterColumn(
    name = "Synced",
    jsonPath = ".status.conditions[?(@.type=='Synced')].reason")
@AdditionalPrinterColumn(name = "Message", jsonPath = ".status.message", priority = 1)
@ValidationRule(
    value = "oldSelf.hasValue() || self.metadata.name.matches('^[^.]{1,48}$')",
    message = "metadata.name must be a DNS label of at most 48 characters")
public record OpenBaoServer(
    ObjectMeta metadata,
    @JsonPropertyDescription("What is asked for. Every field is optional.") @Nullable Spec spec,
    @JsonPropertyDescription("What was observed. Tenure never reads it back.")
        @Nullable OpenBaoStatus status)
    implements Resource {

  /** What the tenant asks for. */
  public record Spec(
      @JsonPropertyDescription("If set, must equal the operator's openbao.executable.")
          @Nullable String exec,
      @JsonPropertyDescription(
              "IP and port. Default: the operator's address. Any but 127.0.0.1:0 needs trust.")
          @Nullable String listen,
      @JsonPropertyDescription(
              "How the root key is split. Read only when the storage is initialised.")
          @Nullable Init init,
      @JsonPropertyDescription("OnFailure (default), Always or Never.")
          @Pattern(Forms.EMPTY_OR + Forms.START + "OnFailure|Always|Never" + Forms.END)
          @Nullable String restartPolicy,
      @JsonPropertyDescription(
              "Retain (default) keeps the data when this is deleted. Erase removes it, with its snapshots.")
          @Pattern("^(|Retain|Erase)$")
          @Nullable String deletionPolicy,
      @JsonPropertyDescription("Programs that each get a certificate and a role.") @Size(max = 64)
          @Nullable List<Client> clients,
      @JsonPropertyDescription("Where secrets are kept. Default: Raft, in the state directory.")
          @Nullable Storage storage,
      @JsonPropertyDescription("The listener's certificate. Default: one from the server's own CA.")
          @Nullable Tls tls,
      @JsonPropertyDescription(
              "A host path for the output. Default: server.log in the server's directory.")
          @Pattern(Forms.HOST_PATH)
          @Nullable String log,
      @JsonPropertyDescription("The clean-up of expired tokens and leases.") @Nullable Tidy tidy,
      @JsonPropertyDescription("The configuration that is kept in place.")
          @Nullable OpenBaoDeclared declared,
      @JsonPropertyDescription("Not supported: any entry fails the spec.")
          @Nullable List<Plugin> plugins,
      @JsonPropertyDescription("A checksum that the operator's executable must have.")
          @Nullable Asset asset,
      @JsonPropertyDescription("Ignored, with a warning.") @Nullable String unit,
      @JsonPropertyDescription("Ignored, with a warning.") @Nullable String slice,
      @JsonPropertyDescription("Ignored, with a warning.") @Nullable List<String> after,
      @JsonPropertyDescription("Ignored, with a warning.") @Nullable List<String> wants) {}

  /** Shamir's parameters. */
  @ValidationRule(
      value =
          "self.?shares.orValue(1) == 1 ? self.?threshold.orValue(1) == 1"
              + " : self.?threshold.orValue(1) > 1 && self.threshold <= self.shares",
      message = "threshold must be at most shares, and at least 2 of several")
  public record Init(
      @JsonPropertyDescription("How many key shares are made: 1 (default) to 16.") @Min(1) @Max(16)
          @Nullable Long shares,
      @JsonPropertyDescription(
              "How many unseal the server. Default 1; at least 2 of several shares.")
          @Min(1)
          @Max(16)
          @Nullable Long threshold) {}

  /** A program that logs in with a certificate. */
  public record Client(
      @JsonPropertyDescription("The name of its cert role; at most 39 characters.")
          @Required
          @Pattern(Forms.NAME)
          @Nullable String name,
      @JsonPropertyDescription("A kv-v2 mount that is made for it alone.")
          @Pattern(Forms.OPTIONAL_NAME)
          @Nullable String kvMount,
      @JsonPropertyDescription("Declared policies that its tokens carry.")
          @Nullable List<String> policies,
      @JsonPropertyDescription("The life of its tokens. Default 15m.") @Pattern(Forms.DURATION)
          @Nullable String tokenTTL,
      @JsonPropertyDescription("How long they can be renewed. Default 1h.") @Pattern(Forms.DURATION)
          @Nullable String tokenMaxTTL,
      @JsonPropertyDescription(
              "Any text. Changing it replaces the client's key and ends its tokens.")
          @Nullable String keyID,
      @JsonPropertyDescription(
              "A Secret that Tenure makes and renews, with its certificate, the CA and the address.")
          @Size(max = 253)
          @Pattern(Forms.SECRET)
          @Nullable String secretName) {}

  /** A storage back end other than Raft. */
  public record Storage(
      @JsonPropertyDescription("PostgreSQL over a Unix socket. Trusted workspaces only.")
          @Nullable Postgres postgres) {}

  /** A database on the host. */
  public record Postgres(
      @JsonPropertyDescription("The host path of the directory with the socket.")
          @Required
          @Pattern(Forms.HOST_PATH)
          @Nullable String socketDir,
      @JsonPropertyDescription("The database user.") @Required @Nullable String user,
      @JsonPropertyDescription("The database's name.") @Required @Nullable String database) {}

  /** The listener's TLS. The three files go together. */
  public record Tls(
      @JsonPropertyDescription("The host path of the certificate, which must name the listen IP.")
          @Pattern(Forms.HOST_PATH)
          @Nullable String certFile,
      @JsonPropertyDescription("The host path of its private key.") @Pattern(Forms.HOST_PATH)
          @Nullable String keyFile,
      @JsonPropertyDescription("The host path of the CA that verifies it.")
          @Pattern(Forms.HOST_PATH)
          @Nullable String caFile,
      @JsonPropertyDescription("Accept connections without a certificate from the server's CA.")
          @Nullable Boolean clientCertOptional) {}

  /** The clean-up schedule. */
  public record Tidy(
      @JsonPropertyDescription("Default 6h; at least 1m.") @Pattern(Forms.DURATION)
          @Nullable String interval) {}

  /** An entry that is kept only so that it can be refused. */
  public record Plugin(
      @JsonPropertyDescription("The plugin's name.") @Nullable String name,
      @JsonPropertyDescription("Its type.") @Nullable String type,
      @JsonPropertyDescription("Its executable.") @Nullable Asset asset,
      @JsonPropertyDescription("Where it is mounted.") @Nullable String mountPath,
      @JsonPropertyDescription("Its configuration.") @Nullable JsonNode atproto) {}

  /** A pinned executable. */
  public record Asset(
      @JsonPropertyDescription("Must be bao.") @Nullable String name,
      @JsonPropertyDescription("The executable's SHA-256, in hex. Empty means any.")
          @Nullable String sha256) {}
}
