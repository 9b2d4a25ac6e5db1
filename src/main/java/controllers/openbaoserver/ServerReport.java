package controllers.openbaoserver;

import static java.util.Objects.requireNonNullElse;

import api.Condition;
import api.HostProcess;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import host.StatusException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import openbao.client.BaoClient;
import openbao.client.BaoEndpoint;
import openbao.files.Journal;
import openbao.files.ServerConfig;
import openbao.files.ServerFiles;
import openbao.spec.Declarations;
import openbao.spec.ServerSpec;
import openbao.sync.SyncReport;
import org.jspecify.annotations.Nullable;
import settings.text.Durations;

/**
 * How one run left a server that has a spec in force, and the status that follows. Pure.
 *
 * @param phase how far the spec in force has come, even if the object's own is refused
 * @param delay until the next run
 */
record ServerReport(
    String phase,
    String message,
    SpecInForce inForce,
    @Nullable ServerObservation seen,
    @Nullable BaoEndpoint endpoint,
    Journal journal,
    @Nullable SyncReport sync,
    @Nullable String tidyProblem,
    Duration delay) {
  static final String PENDING = "Pending";
  static final String STARTING = "Starting";
  static final String SEALED = "Sealed";
  static final String READY = "Ready";
  static final String FAILED = "Failed";

  /** The most entries of one list in status. */
  private static final int MAX_SHOWN = 100;

  /** The status of a server that has no spec in force. */
  static Map<String, Object> refused(OpenBaoServer object, StatusException why, Instant now) {
    String message = String.valueOf(why.getMessage());
    return Map.of(
        "observedGeneration",
        object.generation(),
        "phase",
        FAILED,
        "message",
        message,
        "ready",
        false,
        "conditions",
        conditions(object, FAILED, message, null, null, now));
  }

  OpenBaoStatus status(OpenBaoServer object, ServerFiles files, Instant now) {
    StatusException refusal = phase.equals(FAILED) ? null : inForce.refusal();
    String shown = refusal == null ? phase : FAILED;
    String why = refusal == null ? message : String.valueOf(refusal.getMessage());
    BaoClient.SealStatus seal = seen == null ? null : seen.seal();
    HostProcess.Instance process = seen == null ? null : seen.process().runtime();
    ServerSpec spec = inForce.spec();
    long syncedGeneration =
        requireNonNullElse(journal.sync().syncedGeneration(), object.generation());
    Condition synced =
        sync == null
            ? null
            : Condition.of(
                "Synced",
                sync.reason().equals(SyncReport.IN_SYNC),
                sync.reason(),
                sync.message(),
                syncedGeneration);
    return new OpenBaoStatus(
        object.generation(),
        shown,
        why.isEmpty() ? null : why,
        shown.equals(READY),
        journal.childUid() == null ? null : ServerConfig.CHILD_PREFIX + object.name(),
        endpoint == null ? null : endpoint.url(),
        endpoint == null ? null : endpoint.caBundle(),
        seal == null ? null : seal.initialized(),
        seal == null ? null : seal.sealed(),
        seal == null ? null : seal.version(),
        process == null ? null : instance(process),
        journal.unseal().unsealedInstance(),
        journal.unseal().unsealedAt(),
        refs(files),
        first(spec.declared().clients().stream().map(client -> access(client, files))),
        sync == null ? null : syncState(sync, spec.declared().counts()),
        new OpenBaoStatus.TidyState(
            journal.sync().lastTidy(), Durations.format(spec.tidyInterval()), tidyProblem),
        first(
            Stream.concat(spec.warnings().stream(), sync == null ? Stream.of() : sync.warnings())
                .sorted()),
        conditions(object, shown, why, seal, synced, now));
  }

  private static List<Condition> conditions(
      OpenBaoServer object,
      String phase,
      String why,
      BaoClient.@Nullable SealStatus seal,
      @Nullable Condition synced,
      Instant now) {
    long generation = object.generation();
    String reason = phase.equals(PENDING) ? STARTING : phase;
    BiFunction<String, Boolean, Condition> probed =
        (type, holds) ->
            seal == null
                ? new Condition(
                    type,
                    Condition.UNKNOWN,
                    "Health",
                    "the server does not answer",
                    generation,
                    null)
                : Condition.of(type, holds, "Health", "", generation);
    return Condition.setAll(
        object.status() == null ? null : object.status().conditions(),
        now,
        Condition.of(Condition.READY, phase.equals(READY), reason, why, generation),
        probed.apply("Initialized", seal != null && seal.initialized()),
        probed.apply("Unsealed", seal != null && !seal.sealed()),
        requireNonNullElse(
            synced,
            new Condition(
                "Synced", Condition.UNKNOWN, reason, "no sync has run", generation, null)));
  }

  private static OpenBaoStatus.Instance instance(HostProcess.Instance process) {
    return new OpenBaoStatus.Instance(
        process.backend(),
        process.unit(),
        process.invocationID(),
        process.pid(),
        process.activeSince(),
        process.hostBootID());
  }

  private static OpenBaoStatus.Refs refs(ServerFiles files) {
    return new OpenBaoStatus.Refs(
        files.reference(ServerFiles.KEYS),
        files.reference(ServerFiles.AUTHORITY, ServerFiles.CERTIFICATE),
        files.reference(ServerFiles.CORE_LEAF, ServerFiles.CERTIFICATE),
        files.reference(ServerFiles.CORE_LEAF, ServerFiles.KEY),
        Declarations.CERT_MOUNT,
        Declarations.CORE,
        Declarations.KV_MOUNT);
  }

  private static OpenBaoStatus.ClientAccess access(
      Declarations.HostClient client, ServerFiles files) {
    return new OpenBaoStatus.ClientAccess(
        client.name(),
        Declarations.CERT_MOUNT,
        client.name(),
        String.join(",", client.policies()),
        client.kvMount(),
        files.reference(client.folder(), ServerFiles.CERTIFICATE),
        files.reference(client.folder(), ServerFiles.KEY));
  }

  private OpenBaoStatus.SyncState syncState(SyncReport report, Map<String, Long> counts) {
    Journal.LastSync last = journal.sync();
    return new OpenBaoStatus.SyncState(
        last.syncedGeneration(),
        counts.isEmpty()
            ? null
            : counts.entrySet().stream().map(Object::toString).collect(Collectors.joining(" ")),
        first(report.conflicts()),
        first(report.pending()),
        last.lastChange(),
        last.lastChangeAt(),
        last.syncedAt());
  }

  private static <T> @Nullable List<T> first(Stream<T> entries) {
    List<T> first = entries.limit(MAX_SHOWN).toList();
    return first.isEmpty() ? null : first;
  }
}
