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

/** One supervised process on the host that holds the state directory. */
@Group(Resource.GROUP)
@Version(Resource.VERSION)
@Exported(Exported.HOST_PROCESSES)
@JsonClassDescription(
    "A HostProcess is one supervised process on the operator's host. It runs only if the"
        + " operator's config allows it.")
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Reason", jsonPath = Condition.READY_REASON)
@AdditionalPrinterColumn(
    name = "PID",
    jsonPath = ".status.runtime.pid",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(name = "Exec", jsonPath = ".spec.exec", priority = 1)
@AdditionalPrinterColumn(name = "Message", jsonPath = ".status.message", priority = 1)
@ValidationRule(value = "oldSelf.hasValue() || has(self.spec)", message = "spec is required")
public record HostProcess(
    ObjectMeta metadata,
    @JsonPropertyDescription("What to run. Zero or empty means unset.") @Nullable Spec spec,
    @JsonPropertyDescription("What the supervisor sees. It is never read back.")
        @Nullable Status status)
    implements Resource {

  /** The values of {@code status.phase}. */
  public static final String PENDING = "Pending";

  public static final String STARTING = "Starting";
  public static final String RUNNING = "Running";
  public static final String STOPPING = "Stopping";
  public static final String STOPPED = "Stopped";
  public static final String FAILED = "Failed";
  public static final String LOST = "Lost";

  /** The {@code runtime.backend} of a process whose memory and CPU a cgroup limits. */
  public static final String CGROUP = "cgroup";

  /** Refused fields stay in the schema, so that the API server cannot drop them unseen. */
  private static final String REFUSED = "Not supported: refused when set.";

  /** The child of an OpenBaoServer shows an absolute path, which Tenure refuses to any other. */
  private static final String LOG_FILE = "^$|^/|^[a-z0-9][a-z0-9._-]{0,62}$";

  /** What to run. */
  public record Spec(
      @JsonPropertyDescription("The program: an absolute path without '='. Required.")
          @Required
          @Pattern("^/[^=]*$")
          @Nullable String exec,
      @JsonPropertyDescription("Its arguments: at most 64, of 4 KiB each.") @Size(max = 64)
          @Nullable List<String> argv,
      @JsonPropertyDescription("Added to its environment: at most 64, of 4 KiB each.")
          @Size(max = 64)
          @Nullable List<EnvVar> env,
      @JsonPropertyDescription("An absolute working directory. Default: a private one.")
          @Pattern("^$|^/")
          @Nullable String workDir,
      @JsonPropertyDescription("Where its output goes.") @Nullable Output output,
      @JsonPropertyDescription("What it may use.") @Nullable Limits limits,
      @JsonPropertyDescription("Never (the default), OnFailure or Always.")
          @Pattern("^(|Never|OnFailure|Always)$")
          @Nullable String restartPolicy,
      @JsonPropertyDescription(
              "Changing it restarts the process. Other edits wait for the next start.")
          @Nullable String restartKey,
      @JsonPropertyDescription("How it is stopped.") @Nullable Stop stop,
      @JsonPropertyDescription("How to tell that it is ready. Default: once it is alive.")
          @Nullable Readiness readiness,
      @JsonPropertyDescription("Only supervisor, the default.") @Pattern("^(|supervisor)$")
          @Nullable String placement,
      @JsonPropertyDescription("A name to show in status. It identifies nothing.")
          @Nullable String unit,
      @JsonPropertyDescription("Free text.") @Nullable String description,
      @JsonPropertyDescription(REFUSED) @Nullable Asset asset,
      @JsonPropertyDescription(REFUSED) @Nullable List<String> envFiles,
      @JsonPropertyDescription(REFUSED) @Nullable List<String> after,
      @JsonPropertyDescription(REFUSED) @Nullable List<String> wants,
      @JsonPropertyDescription(REFUSED) @Nullable String slice,
      @JsonPropertyDescription(REFUSED) @Nullable JsonNode privateHostname,
      @JsonPropertyDescription(REFUSED) @Nullable Long fdStore) {}

  /** One environment variable. */
  public record EnvVar(
      @JsonPropertyDescription("Letters, digits and '_', not starting with a digit.")
          @Required
          @Pattern("^[A-Za-z_][A-Za-z0-9_]*$")
          @Nullable String name,
      @JsonPropertyDescription("Its value, taken literally.") @Nullable String value) {}

  /** The files that receive output. */
  public record Output(
      @JsonPropertyDescription("A file name in the process's log directory. Default: stdout.log.")
          @Pattern(LOG_FILE)
          @Nullable String stdout,
      @JsonPropertyDescription("The same for errors; it may equal stdout. Default: stderr.log.")
          @Pattern(LOG_FILE)
          @Nullable String stderr,
      @JsonPropertyDescription(
              "The size past which a file is rotated: 4 KiB to 64 MiB. Default: 8 MiB.")
          @Max(64 << 20)
          @ValidationRule(value = "self == 0 || self >= 4096", message = "must be at least 4096")
          @Nullable Long capBytes) {}

  /** Resource limits. */
  public record Limits(
      @JsonPropertyDescription(
              "Each process's data limit, in bytes as a decimal string. Default: 2 GiB.")
          @Pattern("^[0-9]{0,18}$")
          @Nullable String memoryMax,
      @JsonPropertyDescription(REFUSED) @Nullable String memoryHigh,
      @JsonPropertyDescription(REFUSED) @Nullable String memorySwapMax,
      @JsonPropertyDescription(REFUSED) @Nullable Long cpuWeight,
      @JsonPropertyDescription(REFUSED) @Nullable Long cpuQuotaPercent,
      @JsonPropertyDescription(REFUSED) @Nullable Long tasksMax) {}

  /** How the process group is ended. */
  public record Stop(
      @JsonPropertyDescription("SIGTERM (the default), SIGINT, SIGQUIT or SIGKILL.")
          @Pattern("^(|SIGTERM|SIGINT|SIGQUIT|SIGKILL|TERM|INT|QUIT|KILL)$")
          @Nullable String signal,
      @JsonPropertyDescription("Seconds until SIGKILL follows: 1 to 300. Default: 10.")
          @Min(0)
          @Max(300)
          @Nullable Long graceSeconds) {}

  /** A probe of the process's first listener. It never restarts anything. */
  public record Readiness(
      @JsonPropertyDescription("Passes when a connection is accepted.") @Nullable Boolean tcp,
      @JsonPropertyDescription(
              "Passes when a GET of this path answers 200 to 399. It wins over tcp.")
          @Pattern("^(/[!-~]*)?$")
          @Nullable String httpPath,
      @JsonPropertyDescription(REFUSED) @Nullable List<String> exec,
      @JsonPropertyDescription(REFUSED) @Nullable String pgxSocketDir,
      @JsonPropertyDescription(REFUSED) @Nullable String unixSocket) {}

  /** A program named by its checksum. */
  public record Asset(
      @JsonPropertyDescription("The program's name.") @Nullable String name,
      @JsonPropertyDescription("Its SHA-256, in hex.") @Nullable String sha256) {}

  /** What the supervisor sees. */
  public record Status(
      @JsonPropertyDescription("The metadata.generation that this describes.")
          @Nullable Long observedGeneration,
      @JsonPropertyDescription("Pending, Starting, Running, Stopping, Stopped, Failed or Lost.")
          @Nullable String phase,
      @JsonPropertyDescription("Why, for people.") @Nullable String message,
      @JsonPropertyDescription("When Lost: UnitFailed, UnitGone, HostRebooted or IdentityMismatch.")
          @Nullable String lostReason,
      @JsonPropertyDescription("The restartKey of the latest start.") @Nullable String restartKey,
      @JsonPropertyDescription("The process, while it is alive.") @Nullable Instance runtime,
      @JsonPropertyDescription("How the last run ended.") @Nullable Result lastResult,
      @JsonPropertyDescription("The main process's TCP listeners on loopback, by port.")
          @Nullable List<Listener> listeners,
      @JsonPropertyDescription("Ready, and LimitsEnforced.")
          @Nullable List<Condition> conditions) {}

  /** One start of the program. */
  public record Instance(
      @JsonPropertyDescription("cgroup if one limits its memory and CPU, else proc.")
          @Nullable String backend,
      @JsonPropertyDescription("The spec's unit at the start.") @Nullable String unit,
      @JsonPropertyDescription("Random for each start; also its INVOCATION_ID.")
          @Nullable String invocationID,
      @JsonPropertyDescription("Its process and process group id.") long pid,
      @JsonPropertyDescription("When it started, in clock ticks since boot.") long startTicks,
      @JsonPropertyDescription("The kernel's boot id.") @Nullable String hostBootID,
      @JsonPropertyDescription("When it started (RFC 3339, UTC).") @Nullable String activeSince) {}

  /** The end of a run. */
  public record Result(
      @JsonPropertyDescription("success, exit-code, signal or unknown.") @Nullable String result,
      @JsonPropertyDescription("The exit code, if known.") @Nullable Long exitCode,
      @JsonPropertyDescription("The signal's number, for an exit code above 128.")
          @Nullable String signal,
      @JsonPropertyDescription("When the end was seen (RFC 3339, UTC).") @Nullable String at) {}

  /** A listening socket. */
  public record Listener(
      @JsonPropertyDescription("tcp, or tcp-<port> if there are several.") @Nullable String name,
      @JsonPropertyDescription("127.0.0.1:<port>.") @Nullable String address) {}
}
