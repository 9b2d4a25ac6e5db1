package controllers.guestidentitygrant;

import static java.util.Objects.requireNonNullElse;

import api.Condition;
import api.Exported;
import api.GuestIdentityGrant;
import api.OpenBaoDeclared;
import api.OpenBaoServer;
import bus.GrantEvent;
import bus.GrantEvent.GrantOutcome;
import controllers.Wiring;
import host.StatusException;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import kube.Key;
import openbao.files.ServerFiles;
import openbao.spec.Delivered;
import openbao.spec.GuestRole;
import org.jspecify.annotations.Nullable;
import runtime.Outcome;
import runtime.Request;
import runtime.Watch;

/** The only writer of grant status. The grants themselves are applied by their identity server. */
public final class GuestIdentityGrantController {
  private final Map<Key, GrantOutcome> outcomes = new HashMap<>();

  private GuestIdentityGrantController() {}

  public static void install(Wiring wiring) {
    GuestIdentityGrantController controller = new GuestIdentityGrantController();
    wiring
        .controller("guestidentitygrant", GuestIdentityGrant.class)
        .hostBound()
        .onAnyChange()
        .watches(Watch.of(OpenBaoServer.class).in(Exported.HOST_PROCESSES).optional().wakeNothing())
        .forward(
            "grant event",
            wiring.bus().messages(GrantEvent.TOPIC, GrantEvent.class),
            controller::remember)
        .reconcile(controller::reconcile);
  }

  private List<Key> remember(GrantEvent event) {
    Key key = Key.of(event.workspace(), event.name());
    outcomes.compute(key, (same, old) -> event.outcome());
    return event.outcome() == null ? List.of() : List.of(key);
  }

  private Uni<Outcome> reconcile(GuestIdentityGrant grant, Request request) {
    GuestRole role;
    try {
      role = GuestRole.of(grant);
    } catch (StatusException invalid) {
      GrantOutcome refused = own(grant, GrantEvent.INVALID, invalid.detail());
      return request
          .applyStatus(status(grant, null, refused, request.now()))
          .replaceWith(new Outcome.Rejected(GrantEvent.INVALID, invalid.detail()));
    }
    GrantOutcome outcome = outcomes.get(request.key());
    if (grant.deleting()) {
      outcome = own(grant, GrantEvent.PENDING, "the grant is being deleted");
    } else if (outcome == null
        || !outcome.uid().equals(grant.uid())
        || outcome.generation() != grant.generation()) {
      if (request.cache().list(OpenBaoServer.class).stream().anyMatch(this::signs)) {
        // That server's controller is about to say what became of it.
        return Uni.createFrom().item(Outcome.DONE);
      }
      outcome = own(grant, GrantEvent.PENDING, GrantEvent.NO_SERVER);
    }
    return request
        .applyStatus(status(grant, role, outcome, request.now()))
        .replaceWith(Outcome.DONE);
  }

  private boolean signs(OpenBaoServer server) {
    return Optional.ofNullable(server.spec())
        .map(OpenBaoServer.Spec::declared)
        .map(OpenBaoDeclared::identityOIDC)
        .isPresent();
  }

  private static GrantOutcome own(GuestIdentityGrant grant, String reason, String detail) {
    return new GrantOutcome(grant.uid(), grant.generation(), reason, detail, false, detail);
  }

  private static GuestIdentityGrant.Status status(
      GuestIdentityGrant grant, @Nullable GuestRole role, GrantOutcome outcome, Instant now) {
    String reason = outcome.reason();
    boolean applied = reason.equals(GrantEvent.APPLIED);
    boolean conflict = reason.equals(GrantEvent.ROLE_CONFLICT);
    boolean evaluated = applied || reason.equals(GrantEvent.SYNC_FAILED);
    String error = applied ? "" : outcome.detail();
    long generation = grant.generation();
    Optional<GuestIdentityGrant.Status> old = Optional.ofNullable(grant.status());

    String observed = outcome.repaired() ? "CorrectiveWrite" : "InSync";
    List<Condition> conditions =
        Condition.setAll(
            old.map(GuestIdentityGrant.Status::conditions).orElse(null),
            now,
            Condition.of(GrantEvent.APPLIED, applied, reason, error, generation),
            Condition.of(
                GrantEvent.ROLE_CONFLICT,
                conflict,
                conflict ? reason : evaluated ? "NoConflict" : "NotEvaluated",
                conflict ? error : "",
                generation),
            Condition.of(
                "Drifted", outcome.repaired(), applied ? observed : "NotObserved", "", generation));
    boolean asksForSecret =
        grant.spec() != null && !requireNonNullElse(grant.spec().secretName(), "").isBlank();
    conditions =
        asksForSecret
            ? Delivered.of(outcome.undelivered(), generation).setIn(conditions, now)
            : conditions.stream().filter(kept -> !kept.type().equals(Delivered.TYPE)).toList();
    String appliedAt =
        old.filter(status -> Objects.equals(status.observedGeneration(), generation))
            .map(GuestIdentityGrant.Status::appliedAt)
            .orElse(Condition.timestamp(now));
    GuestRole shown = conflict ? null : role;
    return new GuestIdentityGrant.Status(
        generation,
        applied,
        shown == null ? null : shown.name(),
        shown == null ? null : shown.audience(),
        applied ? null : error,
        applied ? appliedAt : null,
        applied ? outcome.detail() + "/" + ServerFiles.CERTIFICATE : null,
        applied ? outcome.detail() + "/" + ServerFiles.KEY : null,
        conditions);
  }
}
