package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;

import api.Condition;
import bus.GrantEvent;
import host.StatusException;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import kube.Key;
import openbao.client.BaoClient;
import openbao.client.BaoException;
import openbao.client.BaoSession;
import openbao.files.ServerFiles;
import openbao.files.ServerLog;
import openbao.spec.ServerSpec;
import openbao.sync.Sync;
import openbao.sync.SyncReport;
import openbao.sync.SyncResult;
import org.jspecify.annotations.Nullable;
import util.ExponentialBackoff;
import util.Unis;

/**
 * Syncs and tidies one server when that is due, delivers its Secrets, and tells its guests' grants
 * the outcome.
 */
final class ServerSync {
  static final ExponentialBackoff RETRY =
      new ExponentialBackoff(Duration.ofSeconds(2), Duration.ofMinutes(1));

  /**
   * A sync gives way to a waiting one only after this long, so that steady edits starve no guest.
   */
  private static final Duration LEAST_TURN = Duration.ofSeconds(2);

  private static final Duration TIDY_RETRY = Duration.ofMinutes(1);

  private final Key key;
  private final ServerFiles files;
  private final GuestGrants grants;
  private final SecretDelivery delivery;
  private final Supplier<Optional<Key>> identityServer;

  /** What is known to be in place; see {@link Sync}. */
  private final Map<String, Object> verified = new HashMap<>();

  private Instant dueAt = Instant.EPOCH;
  private int failures;
  private @Nullable SyncReport lastReport;
  private boolean holdersProven;
  private Instant tidyNotBefore = Instant.EPOCH;
  private @Nullable String tidyProblem;

  ServerSync(
      Key key,
      ServerFiles files,
      GuestGrants grants,
      SecretDelivery delivery,
      Supplier<Optional<Key>> identityServer) {
    this.delivery = delivery;
    this.key = key;
    this.files = files;
    this.grants = grants;
    this.identityServer = identityServer;
  }

  void due() {
    dueAt = Instant.EPOCH;
  }

  /** Has the next sync read every object back. */
  void dueInFull() {
    verified.clear();
    delivery.dueInFull();
    due();
  }

  Instant dueAt() {
    return dueAt;
  }

  @Nullable SyncReport lastReport() {
    return lastReport;
  }

  @Nullable String tidyProblem() {
    return tidyProblem;
  }

  Optional<Condition> delivered(long generation) {
    return delivery.condition(generation);
  }

  Uni<Void> runIfDue(BaoClient client, ServerSpec spec, ServerReport.Access access, Instant now) {
    String lastTidy = files.journal().sync().lastTidy();
    boolean tidies =
        !now.isBefore(tidyNotBefore)
            && (lastTidy == null
                || !now.isBefore(Instant.parse(lastTidy).plus(spec.tidyInterval())));
    if (now.isBefore(dueAt) && !tidies) {
      return Unis.done();
    }
    // Moved first, so that a grant that changes during this sync asks for another.
    dueAt = Instant.MAX;
    tidyNotBefore = tidies ? now.plus(TIDY_RETRY) : tidyNotBefore;
    SyncReport report = new SyncReport();
    ServerLog log = ServerLog.of(files, spec);
    long began = System.nanoTime();
    BooleanSupplier superseded =
        () -> !dueAt.equals(Instant.MAX) && System.nanoTime() - began > LEAST_TURN.toNanos();
    Function<Sync.@Nullable Guests, Uni<Void>> pass =
        guests ->
            BaoSession.run(
                    client,
                    session ->
                        new Sync(session, files, verified, report, now)
                            .run(spec.declared(), guests, superseded)
                            .call(() -> Unis.when(tidies, () -> tidy(session, now))))
                .onFailure(e -> e instanceof BaoException || e instanceof StatusException)
                .recoverWithUni(failure -> Unis.done().invoke(() -> report.failed(failure)));
    return chooseGuests(report, now)
        // The sync reports a journal that cannot be written, and revokes all the same.
        .call(
            guests ->
                Unis.when(
                        guests.isPresent(),
                        () -> files.update(journal -> journal.withHolders(guests.get().holders())))
                    .onFailure(StatusException.class)
                    .recoverWithNull())
        .call(
            guests ->
                files
                    .io(log::size)
                    .call(() -> pass.apply(guests.map(GuestGrants.Allotment::guests).orElse(null)))
                    .call(
                        from ->
                            Unis.when(
                                report.hasFailures(),
                                () -> files.io(() -> log.lastError(from)).invoke(report::logged))))
        .call(
            guests ->
                delivery.run(
                    spec.declared(),
                    guests.map(GuestGrants.Allotment::winners).orElse(null),
                    access))
        .invoke(guests -> guests.ifPresent(allotment -> tell(allotment, report)))
        .onFailure()
        .invoke(this::due)
        .onCancellation()
        .invoke(this::due)
        .chain(() -> record(report, now));
  }

  /** The guests that are to exist here, or nothing if that is not known. */
  private Uni<Optional<GuestGrants.Allotment>> chooseGuests(SyncReport report, Instant now) {
    Optional<Key> identity = identityServer.get();
    if (!identity.equals(Optional.of(key))) {
      if (requireNonNull(files.journal().occupant()).signsForGuests()) {
        report.conflict(
            "identityOIDC: the older server "
                + identity.orElseThrow().name()
                + " holds the grants");
      }
      return Uni.createFrom().item(Optional.of(GuestGrants.Allotment.NONE));
    } else if (!grants.isWatched()) {
      return Uni.createFrom().item(Optional.empty());
    }
    // A holder from before this operator started counts as gone only once that has been proven.
    return grants
        .isComplete(key.workspace(), holdersProven ? List.of() : files.journal().holders().values())
        .map(
            complete -> {
              if (!complete) {
                report.unread("the grants cannot be listed, so guests stay as they are");
                return Optional.empty();
              }
              holdersProven = true;
              return Optional.of(grants.allot(key.workspace(), files.journal(), now));
            });
  }

  private void tell(GuestGrants.Allotment allotment, SyncReport report) {
    for (GuestGrants.Checked grant : allotment.winners()) {
      SyncResult result = report.of(grant.role()).orElse(null);
      if (result == null) {
        continue;
      }
      if (result.failed()) {
        grants.tell(
            grant, GrantEvent.SYNC_FAILED, result.error(), false, delivery.problemOf(grant));
      } else {
        grants.tell(
            grant,
            GrantEvent.APPLIED,
            files.reference(grant.role().folder()),
            result.repaired(),
            delivery.problemOf(grant));
      }
    }
    // A new grant may have been waiting for its guest to be pruned.
    if (!allotment.revoked().stream().allMatch(files.journal()::hasGuest)) {
      due();
    }
  }

  private Uni<Void> record(SyncReport report, Instant now) {
    lastReport = report;
    if (report.hasFailures() || report.isCutShort()) {
      // The certificates that this sync did not reach may have changed by the end of the next.
      delivery.dueInFull();
    }
    if (delivery.isCutShort()) {
      due();
    }
    failures = report.hasFailures() || delivery.hasFailures() ? failures + 1 : 0;
    if (failures > 0) {
      dueAt = Collections.min(List.of(dueAt, now.plus(RETRY.delay(failures))));
    }
    long generation = requireNonNull(files.journal().occupant()).generation();
    return files.update(
        journal ->
            journal.withSync(
                journal.sync().after(report.lastChange(), generation, Condition.timestamp(now))));
  }

  private Uni<Void> tidy(BaoSession session, Instant now) {
    tidyProblem = null;
    return session
        .tidy()
        .chain(
            () ->
                files.update(
                    journal -> journal.withSync(journal.sync().tidied(Condition.timestamp(now)))))
        .onFailure()
        .recoverWithUni(failure -> Unis.done().invoke(() -> tidyProblem = failure.getMessage()));
  }
}
