package api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.annotation.JsonDeserialize;

/** What Tenure observed of an {@link OpenBaoServer}. It holds no key and no token. */
public record OpenBaoStatus(
    @JsonPropertyDescription("The metadata.generation that this describes.")
        @Nullable Long observedGeneration,
    @JsonPropertyDescription("Pending, Starting, Sealed, Ready or Failed.") @Nullable String phase,
    @JsonPropertyDescription("What it waits for, or a code and the cause of a failure.")
        @Nullable String message,
    @JsonPropertyDescription("Whether the phase is Ready.") @Nullable Boolean ready,
    @JsonPropertyDescription("The name of its HostProcess.") @Nullable String hostProcess,
    @JsonPropertyDescription("The API's URL.") @Nullable String address,
    @JsonPropertyDescription("The CA that verifies that address, as PEM.")
        @Nullable String caBundle,
    @JsonPropertyDescription("The iss of its signed tokens, which stays through every restore.")
        @Nullable String issuer,
    @JsonPropertyDescription("Where the keys that verify them are.") @Nullable String jwksURL,
    @JsonPropertyDescription("When its last snapshot was taken (RFC 3339, UTC).")
        @Nullable String savedAt,
    @JsonPropertyDescription("Whether the last probe found it initialised.")
        @Nullable Boolean initialized,
    @JsonPropertyDescription("Whether the last probe found it sealed.") @Nullable Boolean sealed,
    @JsonPropertyDescription("The version that the server reports.") @Nullable String version,
    @JsonPropertyDescription("The running process.") @Nullable Instance runtime,
    @JsonPropertyDescription("The runtime.instance that was last unsealed.")
        @Nullable String unsealedInstance,
    @JsonPropertyDescription("When that was (RFC 3339, UTC).") @Nullable String unsealedAt,
    @JsonPropertyDescription(
            "Where the host's administrator finds the credentials, each as file:<path>.")
        @Nullable Refs refs,
    @JsonPropertyDescription("How each of spec.clients logs in.")
        @Nullable List<ClientAccess> clients,
    @JsonPropertyDescription("The last sync of the declared configuration.")
        @Nullable SyncState sync,
    @JsonPropertyDescription("The clean-up of expired tokens and leases.") @Nullable TidyState tidy,
    @JsonPropertyDescription("What is ignored or kept although undeclared, sorted.")
        @Nullable List<String> warnings,
    @JsonPropertyDescription(
            "Ready, Initialized, Unsealed, Synced, Saved, UpToDate and LimitsEnforced.")
        @Nullable List<Condition> conditions) {

  /** One start of the process. */
  public record Instance(
      @JsonPropertyDescription("What supervises it.") @Nullable String backend,
      @JsonPropertyDescription("The HostProcess's unit.") @Nullable String ref,
      @JsonPropertyDescription("A random ID of this start.") @Nullable String instance,
      @JsonPropertyDescription("Its process ID on the host.") @Nullable Long pid,
      @JsonPropertyDescription("When it started (RFC 3339, UTC).") @Nullable String startTime,
      @JsonPropertyDescription("The kernel's boot ID.") @Nullable String hostBootID) {}

  /** Files on the host, each as {@code file:<path>}, and the administrator's login. */
  public record Refs(
      @JsonPropertyDescription("The file with the key shares.") @Nullable String unsealKeys,
      @JsonPropertyDescription("The file with the server's own CA.") @Nullable String ca,
      @JsonPropertyDescription("The file with the administrator's certificate.")
          @Nullable String clientCert,
      @JsonPropertyDescription("The file with its private key.") @Nullable String clientKey,
      @JsonPropertyDescription("The mount that it logs in at.") @Nullable String certAuthMount,
      @JsonPropertyDescription("The role that it logs in as.") @Nullable String certAuthRole,
      @JsonPropertyDescription("The kv-v2 mount that every server has.")
          @Nullable String kvMount) {}

  /** One client's login. */
  public record ClientAccess(
      @JsonPropertyDescription("The client's name.") @Nullable String name,
      @JsonPropertyDescription("The mount that it logs in at.") @Nullable String certAuthMount,
      @JsonPropertyDescription("The role that it logs in as.") @Nullable String certAuthRole,
      @JsonPropertyDescription("Its policies, joined by commas.") @Nullable String policy,
      @JsonPropertyDescription("Its own kv-v2 mount.") @Nullable String kvMount,
      @JsonPropertyDescription("Its certificate on the host, as file:<path>.")
          @Nullable String clientCert,
      @JsonPropertyDescription("The file with its private key.") @Nullable String clientKey) {}

  /** The result of a sync. */
  public record SyncState(
      @JsonPropertyDescription("The generation whose spec is in force.")
          @Nullable Long observedGeneration,
      @JsonPropertyDescription("How many entries each collection has, such as policies=2 kv=1.")
          @JsonDeserialize(using = AnyAsText.class)
          @Nullable String declared,
      @JsonPropertyDescription("What exists in another form than declared, and stays.")
          @Nullable List<String> conflicts,
      @JsonPropertyDescription("The paths that wait for a mount.") @Nullable List<String> pending,
      @JsonPropertyDescription("The last write.") @Nullable String lastChange,
      @JsonPropertyDescription("When that was (RFC 3339, UTC).") @Nullable String lastChangeAt,
      @JsonPropertyDescription("The last sync that wrote or met a new generation (RFC 3339, UTC).")
          @Nullable String syncedAt) {}

  /** The clean-up's schedule and result. */
  public record TidyState(
      @JsonPropertyDescription("When it last ran (RFC 3339, UTC).") @Nullable String lastRunAt,
      @JsonPropertyDescription("How often it runs.") @Nullable String interval,
      @JsonPropertyDescription("Why the last attempt failed.") @Nullable String message) {}
}
