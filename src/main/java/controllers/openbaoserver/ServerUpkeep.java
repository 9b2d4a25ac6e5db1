package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;

import api.Condition;
import host.process.ProcessName;
import io.smallrye.mutiny.Uni;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import openbao.client.BaoClient;
import openbao.client.BaoSession;
import openbao.files.AuditLog;
import openbao.files.Procedure;
import openbao.files.ServerFiles;
import openbao.files.ServerRecord;
import openbao.snapshot.SnapshotArchive;
import openbao.snapshot.SnapshotStore;
import openbao.sync.Rekey;
import org.jspecify.annotations.Nullable;
import util.Unis;

/**
 * What a Ready server needs beside its sync: its audit log rotated, its record in the home
 * namespace, a rekey when one is asked for, and its snapshots. No failure here stops the server.
 */
final class ServerUpkeep {
  private static final String RAFT_SNAPSHOT = ".raft.snap";
  private static final String ARCHIVE = ".snapshot.zip";
  private static final String SAVING = "snapshot";

  private final HostShare host;
  private final ServerFiles files;

  /** The last failure of each job, and when that is tried again. */
  private final Map<String, Setback> setbacks = new TreeMap<>();

  private boolean recorded;

  /** When the snapshot was taken that has been stored since the last run. */
  private @Nullable String stored;

  private record Setback(String problem, Instant until) {}

  ServerUpkeep(HostShare host, ServerFiles files) {
    this.host = host;
    this.files = files;
  }

  /** It comes before the sync, since a server whose log is full refuses every request. */
  Uni<Void> rotateAudit(ProcessName process, Instant now) {
    AuditLog log = new AuditLog(files, (long) host.settings.limits().auditMiB() << 20);
    return attempt(
        "audit log",
        now,
        () ->
            files
                .io(() -> log.rotate(now))
                .call(moved -> Unis.when(moved, () -> host.supervisor.hangUp(process))));
  }

  Uni<Void> run(BaoClient client, ServerObservation seen, Set<Procedure> requested, Instant now) {
    boolean automatic = requireNonNull(seen.seal()).automatic();
    return attempt("server.json", now, () -> files.save(progress()).invoke(() -> stored = null))
        .chain(
            () ->
                Unis.when(
                    !recorded, () -> attempt("record in the home namespace", now, this::record)))
        .chain(
            () ->
                Unis.when(
                    requested.contains(Procedure.REKEY),
                    () -> attempt("rekey", now, () -> rekey(client, automatic))))
        .chain(
            () ->
                Unis.when(
                    isSnapshotDue(requested, now) && mayTry(SAVING, now),
                    () -> snapshot(client, seen.raft(), automatic, now)));
  }

  /** Does a job unless it has failed lately, and turns its failure into a warning. */
  Uni<Void> attempt(String job, Instant now, Supplier<Uni<?>> work) {
    return Unis.when(
        mayTry(job, now),
        () ->
            Unis.done()
                .call(work)
                .invoke(() -> setbacks.remove(job))
                .onFailure()
                .invoke(failure -> failed(job, failure, now))
                .onFailure()
                .recoverWithNull());
  }

  List<String> warnings() {
    return setbacks.entrySet().stream()
        .filter(job -> !job.getKey().equals(SAVING))
        .map(job -> job.getKey() + ": " + job.getValue().problem)
        .toList();
  }

  /** The {@code Saved} condition. */
  Condition saved(boolean raft, long generation, Instant now) {
    Setback failure = setbacks.get(SAVING);
    if (host.settings.snapshots().directory() == null) {
      return Condition.of(
          "Saved",
          false,
          "NotConfigured",
          "the operator's config has no openbao.snapshots",
          generation);
    } else if (failure != null) {
      return Condition.of("Saved", false, "SnapshotFailed", failure.problem, generation);
    } else if (!isYoungerThan(host.settings.snapshots().interval().multipliedBy(2), now)) {
      return Condition.of("Saved", false, "NoSnapshot", "there is no recent snapshot", generation);
    }
    return raft
        ? Condition.of("Saved", true, "Saved", "", generation)
        : Condition.of(
            "Saved",
            true,
            "KeysOnly",
            "a snapshot holds the keys, but not the database",
            generation);
  }

  private ServerRecord progress() {
    ServerRecord record = files.record().ready();
    return stored == null ? record : record.saved(stored);
  }

  private Uni<Void> record() {
    return host.inits.set(files, files.record().path()).invoke(() -> recorded = true);
  }

  /** The archive from before an upgrade holds the old shares, with data that they open. */
  private Uni<?> rekey(BaoClient client, boolean automatic) {
    return new Rekey(client, files)
        .run(automatic)
        .chain(() -> files.remove(ServerFiles.BEFORE_UPGRADE))
        .chain(() -> files.save(files.record().saved(null)))
        .chain(() -> files.remove(Procedure.REKEY.file()));
  }

  private boolean isSnapshotDue(Set<Procedure> requested, Instant now) {
    return host.settings.snapshots().directory() != null
        && !host.saving
        && stored == null
        && (requested.contains(Procedure.SNAPSHOT)
            || !isYoungerThan(host.settings.snapshots().interval(), now));
  }

  private boolean isYoungerThan(Duration age, Instant now) {
    return files
        .findRecord()
        .map(ServerRecord::savedAt)
        .filter(at -> now.isBefore(Instant.parse(at).plus(age)))
        .isPresent();
  }

  /**
   * The archive is made within the run, so that its journal fits its storage. It is stored after
   * the run, so that a slow destination holds up no revocation.
   */
  private Uni<Void> snapshot(BaoClient client, boolean raft, boolean automatic, Instant now) {
    SnapshotArchive.Manifest manifest =
        new SnapshotArchive.Manifest(files.name(), Condition.timestamp(now), automatic);
    Path storage = files.resolve(RAFT_SNAPSHOT);
    host.saving = true;
    return files
        .io(() -> files.has(Procedure.SNAPSHOT.file()))
        .call(
            () ->
                Unis.when(
                    raft,
                    () ->
                        files
                            .io(() -> files.write(RAFT_SNAPSHOT, new byte[0]))
                            .chain(
                                () ->
                                    BaoSession.run(client, session -> session.snapshot(storage)))))
        .call(
            () ->
                files.io(
                    () -> SnapshotArchive.write(files.resolve(ARCHIVE), files, manifest, storage)))
        .eventually(() -> files.remove(RAFT_SNAPSHOT))
        .onCancellation()
        .invoke(() -> host.saving = false)
        .onItemOrFailure()
        .invoke(
            (asked, failure) -> {
              Uni<?> rest =
                  failure == null
                      ? store(manifest.takenAt(), asked)
                      : Uni.createFrom().failure(failure);
              rest.eventually(() -> host.saving = false)
                  .subscribe()
                  .with(done -> setbacks.remove(SAVING), e -> failed(SAVING, e, now));
            })
        .onFailure()
        .recoverWithNull()
        .replaceWithVoid();
  }

  private Uni<?> store(String takenAt, boolean asked) {
    SnapshotStore store = SnapshotStore.of(host.settings.snapshots()).orElseThrow();
    ServerRecord record = files.record();
    return host.ship(() -> store.add(files.resolve(ARCHIVE), record, files.name(), takenAt))
        .eventually(() -> files.remove(ARCHIVE))
        .invoke(() -> stored = takenAt)
        .call(() -> Unis.when(asked, () -> files.remove(Procedure.SNAPSHOT.file())));
  }

  private boolean mayTry(String job, Instant now) {
    Setback last = setbacks.get(job);
    return last == null || !now.isBefore(last.until);
  }

  private void failed(String job, Throwable failure, Instant now) {
    setbacks.put(
        job,
        new Setback(String.valueOf(failure.getMessage()), now.plus(host.settings.syncInterval())));
  }
}
