package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import api.Condition;
import api.HostProcess;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import host.StatusException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import openbao.BaoClient;
import openbao.Declarations;
import openbao.Journal;
import openbao.Launch;
import openbao.ServerFiles;
import openbao.SyncReport;
import org.jspecify.annotations.Nullable;
import settings.Durations;

/** What one pass has seen, and the status that follows from it. */
final class Observed {
  static final String PENDING = "Pending";
  static final String STARTING = "Starting";
  static final String SEALED = "Sealed";
  static final String READY = "Ready";
  static final String FAILED = "Failed";

  /** The most entries of one list in status. */
  private static final int MAX_SHOWN = 100;

  HostProcess.@Nullable Instance process;
  BaoClient.@Nullable Health health;

  private final OpenBaoServer object;
  private @Nullable ManagedServer server;
  private String phase = PENDING;
  private String message = "";

  Observed(OpenBaoServer object) {
    this.object = object;
  }

  /** Adds what is remembered of a server that has a spec in force. */
  Observed of(ManagedServer managed) {
    server = managed;
    return this;
  }

  void reach(String next, String why) {
    phase = next;
    message = why;
  }

  Observed fail(StatusException failure) {
    reach(FAILED, String.valueOf(failure.getMessage()));
    return this;
  }

  /** How far the spec in force has come, even if the object's own is refused. */
  String phase() {
    return phase;
  }

  boolean isSealed() {
    return health != null && health.initialized() && health.sealed();
  }

  OpenBaoStatus status(Instant now) {
    Optional<ManagedServer> managed = Optional.ofNullable(server);
    Optional<Journal> journal = managed.map(known -> known.journal);
    Optional<Launch.Endpoint> endpoint = managed.map(known -> known.endpoint);
    Optional<BaoClient.Health> probed = Optional.ofNullable(health);
    Optional<String> refusal =
        managed
            .map(known -> known.refusal)
            .filter(any -> !phase.equals(FAILED))
            .map(Throwable::getMessage);
    String shown = refusal.isPresent() ? FAILED : phase;
    String why = refusal.orElse(message);
    return new OpenBaoStatus(
        object.generation(),
        shown,
        why.isEmpty() ? null : why,
        shown.equals(READY),
        journal
            .map(known -> known.childUid)
            .map(uid -> Launch.childName(object.name()))
            .orElse(null),
        endpoint.map(Launch.Endpoint::url).orElse(null),
        endpoint.map(Launch.Endpoint::caBundle).orElse(null),
        probed.map(BaoClient.Health::initialized).orElse(null),
        probed.map(BaoClient.Health::sealed).orElse(null),
        probed.map(BaoClient.Health::version).orElse(null),
        Optional.ofNullable(process).map(Observed::instance).orElse(null),
        journal.map(known -> known.unsealedInstance).orElse(null),
        journal.map(known -> known.unsealedAt).orElse(null),
        managed.map(known -> refs(known.files)).orElse(null),
        managed.map(Observed::clients).orElse(null),
        managed.map(Observed::sync).orElse(null),
        managed.map(Observed::tidy).orElse(null),
        managed.map(Observed::warnings).orElse(null),
        conditions(shown, why, now));
  }

  private List<Condition> conditions(String shown, String why, Instant now) {
    long generation = object.generation();
    SyncReport report = server == null ? null : server.report;
    String reason = shown.equals(PENDING) ? STARTING : shown;
    List<Condition> conditions =
        Optional.ofNullable(object.status()).map(OpenBaoStatus::conditions).orElse(List.of());
    for (Condition condition :
        List.of(
            Condition.of(Condition.READY, shown.equals(READY), reason, why, generation),
            probed("Initialized", BaoClient.Health::initialized),
            probed("Unsealed", probe -> !probe.sealed()),
            report == null
                ? new Condition(
                    "Synced", Condition.UNKNOWN, reason, "no sync has run", generation, null)
                : Condition.of(
                    "Synced",
                    report.reason().equals(SyncReport.IN_SYNC),
                    report.reason(),
                    report.message(),
                    requireNonNullElse(
                        requireNonNull(server).journal.syncedGeneration, generation)))) {
      conditions = condition.setIn(conditions, now);
    }
    return conditions;
  }

  private Condition probed(String type, Predicate<BaoClient.Health> holds) {
    return health == null
        ? new Condition(
            type,
            Condition.UNKNOWN,
            "Health",
            "the server does not answer",
            object.generation(),
            null)
        : Condition.of(type, holds.test(health), "Health", "", object.generation());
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

  private static @Nullable List<OpenBaoStatus.ClientAccess> clients(ManagedServer server) {
    return shown(
        requireNonNull(server.plan).declared().clients().stream()
            .map(
                client ->
                    new OpenBaoStatus.ClientAccess(
                        client.name(),
                        Declarations.CERT_MOUNT,
                        client.name(),
                        String.join(",", client.policies()),
                        client.kvMount(),
                        server.files.reference(client.folder(), ServerFiles.CERTIFICATE),
                        server.files.reference(client.folder(), ServerFiles.KEY))));
  }

  private static OpenBaoStatus.@Nullable SyncState sync(ManagedServer server) {
    Map<String, Long> counts = requireNonNull(server.plan).declared().counts();
    return server.report == null
        ? null
        : new OpenBaoStatus.SyncState(
            server.journal.syncedGeneration,
            counts.isEmpty() ? null : counts,
            shown(server.report.conflicts.stream()),
            shown(server.report.pending.stream()),
            server.journal.lastChange,
            server.journal.lastChangeAt,
            server.journal.syncedAt);
  }

  private static OpenBaoStatus.TidyState tidy(ManagedServer server) {
    return new OpenBaoStatus.TidyState(
        server.journal.lastTidy,
        Durations.format(requireNonNull(server.plan).tidyInterval()),
        server.tidyProblem);
  }

  private static @Nullable List<String> warnings(ManagedServer server) {
    Stream<String> kept = server.report == null ? Stream.of() : server.report.warnings.stream();
    return shown(Stream.concat(requireNonNull(server.plan).warnings().stream(), kept).sorted());
  }

  private static <T> @Nullable List<T> shown(Stream<T> entries) {
    List<T> first = entries.limit(MAX_SHOWN).toList();
    return first.isEmpty() ? null : first;
  }
}
