package controllers.openbaoserver;

import static java.util.Objects.requireNonNullElse;

import api.Condition;
import api.HostProcess;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import host.StatusException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import openbao.client.BaoClient;
import openbao.files.Journal;
import openbao.files.ServerConfig;
import openbao.files.ServerFiles;
import openbao.files.ServerRecord;
import openbao.spec.Declarations;
import openbao.spec.Delivered;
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
    @Nullable Access access,
    Journal journal,
    @Nullable SyncReport sync,
    @Nullable String tidyProblem,
    Upkeep upkeep,
    Duration delay) {

  /** How clients reach the server. */
  record Access(String address, String caBundle) {}

  /**
   * What is known of a server beside its health.
   *
   * @param delivered null if no Secret is asked for
   * @param behind why it runs on an earlier binary or settings, or null
   * @param nearlyFull whether it has used four fifths of its disk budget
   */
  record Upkeep(
      Condition saved,
      @Nullable Condition delivered,
      @Nullable StatusException behind,
      boolean nearlyFull,
      List<String> warnings) {}

  static final String PENDING = "Pending";
  static final String STARTING = "Starting";
  static final String SEALED = "Sealed";
  static final String READY = "Ready";
  static final String FAILED = "Failed";

  /** The conditions that only a server in service has. */
  private static final Set<String> OF_SERVICE =
      Set.of("Saved", "UpToDate", "LimitsEnforced", Delivered.TYPE);

  /** The most entries of one list in status. */
  private static final int MAX_SHOWN = 100;

  /** The status of a server that has no spec in force. That it was once initialised stays known. */
  static Map<String, Object> refused(OpenBaoServer object, StatusException why, Instant now) {
    String message = String.valueOf(why.getMessage());
    Map<String, Object> status = new HashMap<>();
    status.put("observedGeneration", object.generation());
    status.put("phase", FAILED);
    status.put("message", message);
    status.put("ready", false);
    List<Condition> old = object.status() == null ? null : object.status().conditions();
    List<Condition> conditions =
        Condition.setAll(
            old, now, health(object, FAILED, message, null, null).toArray(Condition[]::new));
    status.put(
        "conditions",
        conditions.stream().filter(kept -> !OF_SERVICE.contains(kept.type())).toList());
    if (object.status() != null && Boolean.TRUE.equals(object.status().initialized())) {
      status.put("initialized", true);
    }
    return status;
  }

  /** What the alerts count of this server. */
  Set<String> troubles() {
    Map<String, Boolean> holds =
        Map.of(
            ServerTroubles.DOWN,
            !phase.equals(READY),
            ServerTroubles.SEALED,
            seen != null && seen.isSealed(),
            ServerTroubles.UNSYNCED,
            sync != null && sync.hasFailures(),
            ServerTroubles.UNSAVED,
            !upkeep.saved.holds(),
            ServerTroubles.FULL,
            upkeep.nearlyFull);
    return holds.keySet().stream().filter(holds::get).collect(Collectors.toSet());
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
    String remark =
        !why.isEmpty()
            ? why
            : Stream.of(synced, upkeep.delivered)
                .filter(condition -> condition != null && !condition.holds())
                .map(Condition::message)
                .findFirst()
                .orElse("");
    Optional<ServerRecord> record = files.findRecord();
    List<Condition> conditions = new ArrayList<>(health(object, shown, why, seal, synced));
    conditions.addAll(List.of(upkeep.saved, upToDate(object), limits(process, object)));
    List<Condition> old = new ArrayList<>();
    Optional.ofNullable(object.status()).map(OpenBaoStatus::conditions).ifPresent(old::addAll);
    if (upkeep.delivered != null) {
      conditions.add(upkeep.delivered);
    } else if (sync != null) {
      old.removeIf(condition -> condition.type().equals(Delivered.TYPE));
    }
    Stream<String> warnings =
        Stream.of(
                spec.warnings().stream(),
                upkeep.warnings.stream(),
                sync == null ? Stream.<String>of() : sync.warnings(),
                Stream.of("over 80% of the disk budget is used").filter(any -> upkeep.nearlyFull))
            .flatMap(each -> each);
    return new OpenBaoStatus(
        object.generation(),
        shown,
        remark.isEmpty() ? null : remark,
        shown.equals(READY),
        journal.childUid() == null ? null : ServerConfig.CHILD_PREFIX + object.name(),
        access == null ? null : access.address,
        access == null ? null : access.caBundle,
        record.map(known -> known.issuer() + "/v1/identity/oidc").orElse(null),
        access == null ? null : access.address + "/v1/" + ServerRecord.KEY_SET,
        record.map(ServerRecord::savedAt).orElse(null),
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
        first(warnings.sorted()),
        Condition.setAll(old, now, conditions.toArray(Condition[]::new)));
  }

  private Condition upToDate(OpenBaoServer object) {
    StatusException behind = upkeep.behind;
    return behind == null
        ? Condition.of("UpToDate", true, "UpToDate", "", object.generation())
        : Condition.of("UpToDate", false, behind.reason(), behind.detail(), object.generation());
  }

  private static Condition limits(HostProcess.@Nullable Instance process, OpenBaoServer object) {
    boolean enforced = process != null && HostProcess.CGROUP.equals(process.backend());
    String otherwise =
        "no cgroup with the cpu and memory controllers is delegated to the operator, so only the"
            + " process's data size and its number of cores are limited";
    return process == null
        ? Condition.of("LimitsEnforced", false, "NoProcess", "", object.generation())
        : Condition.of(
            "LimitsEnforced",
            enforced,
            enforced ? "Cgroup" : "NoCgroup",
            enforced ? "" : otherwise,
            object.generation());
  }

  private static List<Condition> health(
      OpenBaoServer object,
      String phase,
      String why,
      BaoClient.@Nullable SealStatus seal,
      @Nullable Condition synced) {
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
    return List.of(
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
