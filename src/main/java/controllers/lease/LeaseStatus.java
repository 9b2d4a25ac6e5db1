package controllers.lease;

import alloc.LeaseKind;
import alloc.pages.LeaseRecord;
import alloc.pages.ParentBlock;
import alloc.policy.LeaseDecision;
import alloc.policy.Refusal;
import alloc.values.Block;
import api.Condition;
import api.PortLease;
import api.SubnetLease;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import kube.Workspace;
import ledger.LeaseObject;
import org.jspecify.annotations.Nullable;
import runtime.Request;

/** Turns the allocator's answer into a status. Pure. */
record LeaseStatus(LeaseObject lease, LeaseConfigMap.State configMap, Request request) {
  private static final String ALLOCATED = "Allocated";
  private static final String PENDING = "Pending";
  private static final String PATH_VERIFIED = "PathVerified";

  /** A block's own gateway or, if it is too small for one, its parent's. */
  static Optional<String> gatewayOf(LeaseRecord grant) {
    return grant
        .value()
        .gateway()
        .or(() -> Optional.ofNullable(grant.within()).flatMap(Block::gateway))
        .map(Block::address);
  }

  Record granted(LeaseRecord grant) {
    String value = grant.value().toString();
    return of(grant, grant, grant.pool(), ready(true, ALLOCATED, LeaseObject.grantMessage(value)));
  }

  /** A refused edit keeps its old grant. A contested value stays in status, but is no grant. */
  Record refused(LeaseDecision.Refused refused) {
    Refusal refusal = refused.refusal();
    Condition ready = ready(false, refusal.reason().toString(), refusal.message());
    LeaseRecord kept = refused.kept();
    return kept == null
        ? of(refused.contested(), null, refusal.pool().isEmpty() ? null : refusal.pool(), ready)
        : of(kept, kept, kept.pool(), ready);
  }

  private Condition ready(boolean holds, String reason, String message) {
    return Condition.of(Condition.READY, holds, reason, message, lease.resource().generation());
  }

  private Record of(
      @Nullable LeaseRecord shown,
      @Nullable LeaseRecord grant,
      @Nullable String pool,
      Condition ready) {
    long generation = lease.resource().generation();
    List<Condition> conditions = new ArrayList<>(following(ready));
    Workspace workspace = request.workspace();
    if (!workspace.verified()) {
      conditions.addAll(
          following(
              Condition.of(PATH_VERIFIED, false, "PathUnverified", workspace.doubt(), generation)));
    }
    if (configMap.condition() != null) {
      conditions.addAll(following(configMap.condition()));
    }
    String phase = grant == null ? PENDING : ALLOCATED;
    String key = grant == null ? null : grant.key().toString();
    String time = grant == null ? null : Condition.timestamp(grant.time());
    Block value = shown == null ? null : shown.value();
    if (lease.kind() == LeaseKind.PORT) {
      Long port = value == null ? null : value.first().longValue();
      return new PortLease.Status(
          phase, port, pool, configMap.name(), key, time, generation, conditions);
    }
    ParentBlock parent = shown == null ? null : shown.parent();
    return new SubnetLease.Status(
        phase,
        value == null ? null : value.toString(),
        grant == null || grant.value().sizeBits() > 0 ? null : grant.value().address(),
        grant == null ? null : gatewayOf(grant).orElse(null),
        parent == null ? null : parent.value().toString(),
        parent == null ? null : parent.name(),
        pool,
        configMap.name(),
        key,
        time,
        generation,
        conditions);
  }

  /** A condition with the transition time of the one that it replaces. Any other type goes. */
  private List<Condition> following(Condition next) {
    return next.setIn(
        Condition.find(lease.conditions(), next.type()).stream().toList(), request.now());
  }
}
