package controllers.lease;

import alloc.LeaseKind;
import alloc.pages.LeaseRecord;
import alloc.policy.LeaseDecision;
import alloc.policy.Refusal;
import alloc.values.Block;
import api.Condition;
import api.PortLease;
import api.SubnetLease;
import bus.Grant;
import bus.transport.BusLeases;
import java.util.ArrayList;
import java.util.List;
import kube.Workspace;
import ledger.LeaseObject;
import org.jspecify.annotations.Nullable;
import runtime.Request;

/** Turns the allocator's answer into a status. Pure. */
final class LeaseStatus {
  private static final String ALLOCATED = "Allocated";
  private static final String PENDING = "Pending";

  private static final String PATH_VERIFIED = "PathVerified";

  private LeaseStatus() {}

  static Record granted(LeaseObject lease, Block value, Grant grant, Request request) {
    Condition ready =
        Condition.of(
            Condition.READY,
            true,
            ALLOCATED,
            LeaseObject.grantMessage(grant.value()),
            lease.resource().generation());
    return of(lease, value, grant, ready, request);
  }

  /**
   * A refused edit keeps its old grant; a contested unrecorded grant keeps its value but has no
   * grant.
   */
  static Record refused(LeaseObject lease, LeaseDecision.Refused refused, Request request) {
    Refusal refusal = refused.refusal();
    Condition ready =
        Condition.of(
            Condition.READY,
            false,
            refusal.reason().toString(),
            refusal.message(),
            lease.resource().generation());
    LeaseRecord kept = refused.kept();
    return kept == null
        ? of(lease, refused.contested(), null, ready, request)
        : of(lease, kept.value(), BusLeases.grantOf(lease.kind(), kept), ready, request);
  }

  private static Record of(
      LeaseObject lease,
      @Nullable Block value,
      @Nullable Grant grant,
      Condition ready,
      Request request) {
    List<Condition> conditions = new ArrayList<>(following(lease, ready, request));
    Workspace workspace = request.workspace();
    if (!workspace.verified()) {
      Condition doubt =
          Condition.of(
              PATH_VERIFIED,
              false,
              "PathUnverified",
              workspace.doubt(),
              lease.resource().generation());
      conditions.addAll(following(lease, doubt, request));
    }
    String phase = grant == null ? PENDING : ALLOCATED;
    String pool = grant == null ? null : grant.pool();
    String key = grant == null ? null : grant.key().toString();
    String time = grant == null ? null : Condition.timestamp(grant.time());
    long generation = lease.resource().generation();
    if (lease.kind() == LeaseKind.PORT) {
      return new PortLease.Status(
          phase,
          value == null ? null : value.first().longValue(),
          pool,
          key,
          time,
          generation,
          conditions);
    }
    String prefix = grant != null ? grant.value() : value == null ? null : value.toString();
    String gateway = grant == null || value == null ? null : value.gateway();
    return new SubnetLease.Status(phase, prefix, gateway, pool, key, time, generation, conditions);
  }

  /** A condition with the transition time of the one that it replaces. Any other type goes. */
  private static List<Condition> following(LeaseObject lease, Condition next, Request request) {
    return next.setIn(
        Condition.find(lease.conditions(), next.type()).stream().toList(), request.now());
  }
}
