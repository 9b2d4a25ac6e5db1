package controllers.lease;

import alloc.Answer;
import alloc.Block;
import alloc.Entry;
import alloc.LeaseKind;
import alloc.Refusal;
import api.Condition;
import api.PortLease;
import api.SubnetLease;
import bus.Grant;
import java.time.Instant;
import java.util.List;
import ledger.LeaseObject;
import org.jspecify.annotations.Nullable;

/** Turns the allocator's answer into a status. Pure. */
final class LeaseStatus {
  private static final String ALLOCATED = "Allocated";
  private static final String PENDING = "Pending";

  private LeaseStatus() {}

  static Record granted(LeaseObject lease, Block value, Grant grant, Instant now) {
    Condition ready =
        Condition.of(
            Condition.READY,
            true,
            ALLOCATED,
            "the ledger holds " + grant.value() + " for this lease",
            lease.resource().generation());
    return of(lease, value, grant, ready, now);
  }

  /** A refused edit keeps its old grant; a contested claim keeps its value but has no grant. */
  static Record refused(LeaseObject lease, Answer.Refused refused, Instant now) {
    Refusal refusal = refused.refusal();
    Condition ready =
        Condition.of(
            Condition.READY,
            false,
            refusal.reason().toString(),
            refusal.message(),
            lease.resource().generation());
    Entry kept = refused.kept();
    return kept == null
        ? of(lease, refused.contested(), null, ready, now)
        : of(lease, kept.value(), Grant.of(lease.kind(), kept), ready, now);
  }

  private static Record of(
      LeaseObject lease,
      @Nullable Block value,
      @Nullable Grant grant,
      Condition ready,
      Instant now) {
    // Ready is the only condition, so any other that a tenant added goes.
    List<Condition> conditions =
        ready.setIn(Condition.find(lease.conditions(), Condition.READY).stream().toList(), now);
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
}
