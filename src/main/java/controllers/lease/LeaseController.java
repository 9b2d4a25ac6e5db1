package controllers.lease;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKind;
import alloc.pages.LeaseRecord;
import alloc.policy.LeaseDecision;
import alloc.policy.Refusal;
import api.Condition;
import api.Exported;
import api.Resource;
import bus.Grant;
import bus.transport.BusLeases;
import bus.transport.ObjectLeases;
import controllers.Wiring;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import kube.Key;
import kube.workspaces.Provider;
import ledger.LeaseObject;
import org.jspecify.annotations.Nullable;
import replicas.Ownership;
import runtime.ControllerBuilder;
import runtime.Loop;
import runtime.Outcome;
import runtime.Request;
import runtime.Watch;
import settings.Settings;

/**
 * Puts each lease to the allocator and shows its answer. A lease that waits, for a commit or for
 * space, holds no worker: a wake-up from the allocator queues it again.
 */
public final class LeaseController {
  /** For leases past their workspace's place on the waiting list. */
  private static final Outcome ASK_AGAIN = new Outcome.After(Duration.ofMinutes(5));

  /** Nothing tells of a claim that is accepted, or of a stranger's ConfigMap that goes. */
  private static final Outcome RETRY_CONFIG_MAP = new Outcome.Backoff(Duration.ofMinutes(1));

  /** Enough writes in flight to keep an API server busy. */
  private static final int WORKERS = 32;

  /** With more, one tenant's backlog would queue up in the server ahead of another's writes. */
  private static final int WORKERS_PER_WORKSPACE = 16;

  private final LeaseKind kind;
  private final Provider provider;
  private final boolean onKcp;
  private final Answers answers;
  private final Mirrors mirrors;
  private @Nullable Loop loop;

  private LeaseController(LeaseKind kind, Wiring wiring) {
    this.kind = kind;
    provider = wiring.kube().provider();
    onKcp = wiring.settings().provider() == Settings.ProviderKind.KCP;
    answers = new Answers(kind, new ObjectLeases(wiring.bus()));
    mirrors = new Mirrors(kind);
  }

  public static void install(LeaseKind kind, Wiring wiring) {
    new LeaseController(kind, wiring).register(LeaseObject.typeOf(kind), wiring);
  }

  private <T extends Resource> void register(Class<T> type, Wiring wiring) {
    String name = kind.noun() + "lease";
    boolean hostBound = kind == LeaseKind.PORT;
    Ownership ownership = hostBound ? wiring.host() : wiring.ownershipOf(name);
    ControllerBuilder<T> controller = wiring.controller(name, type);
    (hostBound ? controller.hostBound() : controller)
        .workers(WORKERS)
        .spareWorkers(WORKERS)
        .workersPerWorkspace(WORKERS_PER_WORKSPACE)
        .onAnyChange()
        .owns(
            Watch.of(ConfigMap.class)
                .labels(LeaseConfigMap.LABEL + "=" + name)
                .metadataOnly()
                .optional())
        .onStart(started -> follow(started, wiring.leases()))
        .forward("the allocator's answer", answers.wakeUps(), answers::woken)
        .forward(
            "workspace appeared",
            wiring.kube().provider().engagements(Exported.APPLICATIONS),
            mirrors::keysIn)
        .forward("workspace gained", ownership.changes(), owned -> ownershipChanged())
        .gone(this::gone)
        .reconcile((lease, request) -> reconcile(LeaseObject.of(lease), request));
  }

  private Collection<Key> ownershipChanged() {
    answers.forget();
    return loop == null ? List.of() : mirrors.allKeys(loop);
  }

  private Uni<Outcome> reconcile(LeaseObject lease, Request request) {
    if (LeaseObject.isReserved(kind, request.key().name())) {
      Optional<Grant> mirrored = mirrors.grantOf(request);
      if (mirrored.isPresent()) {
        return mirrors.restore(lease, mirrored.get(), request);
      } else if (lease.isLabelledMirror()) {
        return request.delete(lease.resource()).replaceWith(Outcome.DONE);
      }
    }
    return serve(lease, request, false);
  }

  private Uni<Outcome> serve(LeaseObject lease, Request request, boolean confirmed) {
    return answers
        .to(lease.toRequest(request.workspace(), provider), confirmed)
        .chain(served -> show(lease, served, request));
  }

  private Uni<Outcome> show(LeaseObject lease, ObjectLeases.Served served, Request request) {
    if (served.answer() instanceof LeaseDecision.Granted granted) {
      LeaseRecord grant = granted.grant();
      // After a move, the next request tells the allocator that the old value is no longer shown.

      return write(
          lease,
          grant,
          status -> status.granted(grant),
          granted.moved() ? Outcome.AGAIN : Outcome.DONE,
          request);
    } else if (served.answer() instanceof LeaseDecision.Refused refused) {
      tell(lease, refused.refusal(), request);
      return write(
          lease,
          refused.kept() != null ? refused.kept() : refused.contested(),
          status -> status.refused(refused),
          served.watched() ? Outcome.DONE : ASK_AGAIN,
          request);
    } else if (served.answer() instanceof LeaseDecision.Unconfirmed) {
      // If the lease has changed, the watch is about to say so.
      return request
          .isCurrent()
          .chain(
              current ->
                  current ? serve(lease, request, true) : Uni.createFrom().item(Outcome.DONE));
    }
    request.note("Committing", "the ledger has yet to store its grant");
    return Uni.createFrom().item(Outcome.DONE);
  }

  /** The ConfigMap comes first, so that whoever has waited for Ready finds it. */
  private Uni<Outcome> write(
      LeaseObject lease,
      @Nullable LeaseRecord shown,
      Function<LeaseStatus, Record> status,
      Outcome outcome,
      Request request) {
    return new LeaseConfigMap(lease, request, onKcp)
        .show(shown)
        .call(state -> request.applyStatus(status.apply(new LeaseStatus(lease, state, request))))
        .map(
            state ->
                state.isStuck() && !outcome.equals(Outcome.AGAIN) ? RETRY_CONFIG_MAP : outcome);
  }

  /** A refusal that status shows already gets no second Event, so that a restart writes nothing. */
  private static void tell(LeaseObject lease, Refusal refusal, Request request) {
    String reason = refusal.reason().toString();
    if (Condition.find(lease.conditions(), Condition.READY)
        .filter(
            shown ->
                reason.equals(shown.reason())
                    && shown.observedGeneration() == lease.resource().generation())
        .isEmpty()) {
      request.notice(reason, refusal.message());
    }
    // Only an administrator sees a run's history.
    String obstacle = refusal.obstacle().isEmpty() ? "" : ". In the way: " + refusal.obstacle();
    request.note(reason, refusal.message() + obstacle);
  }

  private Uni<?> gone(Optional<String> uid, Request request) {
    Optional<Grant> mirrored = mirrors.grantOf(request);
    if (mirrored.isPresent()
        && request.cache().get(LeaseObject.typeOf(kind), request.key().name()).isEmpty()) {
      return mirrors.recreate(mirrored.get(), request, requireNonNull(loop));
    }
    return uid.isPresent() ? answers.gone(uid.get()) : Uni.createFrom().voidItem();
  }

  private Uni<Void> follow(Loop started, BusLeases leases) {
    loop = started;
    return leases.followFromHostSide(
        kind,
        change -> {
          if (change.grant().hostSide()) {
            mirrors
                .observe(change, started)
                .ifPresent(key -> started.enqueue(key, "ledger change"));
          }
        });
  }
}
