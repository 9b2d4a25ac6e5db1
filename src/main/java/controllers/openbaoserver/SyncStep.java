package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;

import api.Condition;
import api.Exported;
import api.GuestIdentityGrant;
import bus.GrantEvent;
import host.StatusException;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import kube.Backoff;
import kube.Kind;
import openbao.BaoException;
import openbao.Blueprint;
import openbao.GuestRole;
import openbao.Journal;
import openbao.Session;
import openbao.Sync;
import openbao.SyncReport;
import org.jspecify.annotations.Nullable;
import runtime.Request;
import settings.Settings;

/** The last step of a {@link Pass}: syncs and tidies when due, and tells grants the outcome. */
final class SyncStep {
  static final Backoff RETRY = new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(1));

  private static final Duration TIDY_RETRY = Duration.ofMinutes(1);

  private final Fleet fleet;
  private final ManagedServer server;
  private final Journal journal;
  private final Blueprint plan;
  private final Request request;
  private final String workspace;
  private final SyncReport report = new SyncReport();
  private Set<String> revoked = Set.of();

  SyncStep(Fleet fleet, ManagedServer server, Blueprint plan, Request request) {
    this.fleet = fleet;
    this.server = server;
    this.plan = plan;
    this.request = request;
    journal = server.journal;
    workspace = server.key.workspace();
  }

  /** The time until a retry or the next round. */
  Duration untilDue() {
    Instant due = Collections.min(List.of(server.nextSync, server.roundEnds));
    return due.isAfter(request.now()) ? Duration.between(request.now(), due) : Duration.ZERO;
  }

  Uni<Void> runIfDue() {
    if (request.now().isBefore(server.nextSync) && !isTidyDue()) {
      return Uni.createFrom().voidItem();
    }
    // Moved first, so that a grant that changes during this sync asks for another.
    server.nextSync = Instant.MAX;
    return chooseGrants()
        .call(grants -> sync(grants.orElse(null)))
        .invoke(grants -> grants.ifPresent(all -> all.forEach(this::tell)))
        .onTermination()
        .invoke(
            (grants, failure, cancelled) -> {
              // A new grant may have been waiting for its guest to be pruned.
              if (failure != null || cancelled || !revoked.stream().allMatch(journal::hasGuest)) {
                server.syncSoon();
              }
            })
        .chain(this::record);
  }

  /** The grants that are to exist here, or nothing if they are not known. */
  private Uni<Optional<List<GrantBook.Entry>>> chooseGrants() {
    Optional<ManagedServer> identity = fleet.identityServer(workspace);
    if (!identity.equals(Optional.of(server))) {
      if (requireNonNull(journal.claim).signsForGuests()) {
        report.conflicts.add(
            "identityOIDC: the older server "
                + identity.orElseThrow().key.name()
                + " holds the grants");
      }
      journal.holders.clear();
      return Uni.createFrom().item(Optional.of(List.of()));
    } else if (!fleet.wiring.settings().runs(Settings.BuiltIn.GUESTIDENTITYGRANT)) {
      return Uni.createFrom().item(Optional.empty());
    }
    return isListComplete()
        .map(
            complete -> {
              if (!complete) {
                report.unread("the grants cannot be listed, so guests stay as they are");
                return Optional.empty();
              }
              revoked = fleet.grants.revoked(workspace, journal);
              return Optional.of(fleet.grants.settle(workspace, journal.holders, revoked));
            });
  }

  /**
   * An export without an endpoint has a list that looks complete and empty. So a holder from before
   * this operator started counts as gone only once there is an endpoint, and all have answered.
   */
  private Uni<Boolean> isListComplete() {
    if (!fleet.grants.isComplete() || server.holdersChecked) {
      return Uni.createFrom().item(fleet.grants.isComplete());
    }
    Set<String> unseen = new HashSet<>(journal.holders.values());
    fleet.grants.in(workspace).forEach(grant -> unseen.remove(grant.uid));
    Uni<Boolean> proven =
        unseen.isEmpty()
            ? Uni.createFrom().item(true)
            : fleet
                .wiring
                .kube()
                .liveUids(Exported.COMPUTE_VMS, Kind.of(GuestIdentityGrant.class))
                .map(Optional::isPresent)
                .onFailure()
                .recoverWithItem(false);
    return proven.invoke(complete -> server.holdersChecked = complete);
  }

  private Uni<Void> sync(@Nullable List<GrantBook.Entry> grants) {
    List<GuestRole> roles =
        grants == null ? null : grants.stream().map(grant -> grant.role).toList();
    boolean tidies = isTidyDue();
    if (tidies) {
      server.tidyNotBefore = request.now().plus(TIDY_RETRY);
    }
    return Session.run(
            requireNonNull(server.client),
            session ->
                new Sync(session, server.files, journal, server.verified, report, request.now())
                    .run(plan.declared(), roles)
                    .call(() -> tidies ? tidy(session) : Uni.createFrom().voidItem()))
        .onFailure(e -> e instanceof BaoException || e instanceof StatusException)
        .recoverWithUni(
            failure -> {
              report.failed(failure);
              return Uni.createFrom().voidItem();
            });
  }

  private void tell(GrantBook.Entry grant) {
    SyncReport.Result result =
        report.guests.getOrDefault(
            grant.role.name(), new SyncReport.Result(report.message(), false));
    if (result.failed()) {
      fleet.grants.tell(grant, GrantEvent.SYNC_FAILED, result.error(), false);
    } else {
      String folder = server.files.reference(grant.role.folder());
      fleet.grants.tell(grant, GrantEvent.APPLIED, folder, result.repaired());
    }
  }

  private Uni<Void> record() {
    Instant now = request.now();
    server.report = report;
    server.failedSyncs = report.hasFailures() ? server.failedSyncs + 1 : 0;
    if (report.hasFailures()) {
      Instant retry = now.plus(RETRY.delay(server.failedSyncs));
      server.nextSync = Collections.min(List.of(server.nextSync, retry));
    }
    long generation = requireNonNull(journal.claim).generation();
    if (report.lastChange().isPresent()) {
      journal.lastChange = report.lastChange().get();
      journal.lastChangeAt = Condition.timestamp(now);
    }
    if (report.lastChange().isPresent() || !Objects.equals(journal.syncedGeneration, generation)) {
      journal.syncedAt = Condition.timestamp(now);
      journal.syncedGeneration = generation;
    }
    return server.files.save(journal);
  }

  private boolean isTidyDue() {
    return !request.now().isBefore(server.tidyNotBefore)
        && (journal.lastTidy == null
            || !request.now().isBefore(Instant.parse(journal.lastTidy).plus(plan.tidyInterval())));
  }

  private Uni<Void> tidy(Session session) {
    return session
        .tidy()
        .invoke(
            () -> {
              journal.lastTidy = Condition.timestamp(request.now());
              server.tidyProblem = null;
            })
        .onFailure()
        .invoke(failure -> server.tidyProblem = failure.getMessage())
        .onFailure()
        .recoverWithNull();
  }
}
