package ledger.pools;

import alloc.LeaseKind;
import alloc.policy.Pool;
import alloc.policy.PoolUsage;
import alloc.values.Block;
import alloc.values.Extent;
import api.Condition;
import api.PoolObject;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Works out a pool object's status. Pure.
 *
 * @param notes those of all replicas, this one's included
 * @param serviceRanges the cluster's own, from which Services get their addresses
 */
record PoolStatus(
    LeaseKind kind,
    PoolCatalog catalog,
    List<PoolUsage> usage,
    List<PoolNote> notes,
    List<Block> serviceRanges) {

  PoolObject.Status of(PoolObject object, Instant now) {
    String name = object.name();
    JsonNode accepted = catalog.accepted(name);
    PoolUsage use =
        usage.stream()
            .filter(each -> accepted != null && each.name().equals(name))
            .findAny()
            .orElse(null);
    Pool pool = use == null ? null : use.pool();
    List<Condition> before = object.status() == null ? null : object.status().conditions();
    List<Condition> conditions =
        conditions(object, pool).stream()
            .flatMap(
                next ->
                    next.setIn(Condition.find(before, next.type()).stream().toList(), now).stream())
            .toList();
    if (use == null || pool == null) {
      return new PoolObject.Status(
          object.generation(), null, null, null, null, null, null, null, conditions);
    }
    return new PoolObject.Status(
        object.generation(),
        pool.ranges().stream().map(Extent::toString).collect(Collectors.joining(", ")),
        (long) pool.capacity(),
        (long) Math.ceil(use.held()),
        (long) Math.ceil(use.cooling()),
        (long) use.free(),
        (long) PoolNote.waitingFor(name, notes),
        String.valueOf(accepted),
        conditions);
  }

  private List<Condition> conditions(PoolObject object, @Nullable Pool pool) {
    long generation = object.generation();
    PoolCatalog.Objection objection = catalog.objection(object.name());
    List<Condition> all = new ArrayList<>();
    if (objection != null) {
      String stays = pool == null ? "" : "; the last accepted spec stays in force";
      all.add(
          Condition.of(
              Condition.READY, false, objection.reason(), objection.message() + stays, generation));
    } else if (pool != null && pool.isClosed()) {
      all.add(
          Condition.of(
              Condition.READY,
              true,
              "Closed",
              "holders keep their values, and nothing new is granted",
              generation));
    } else {
      all.add(Condition.of(Condition.READY, true, "Open", "it is in force", generation));
    }
    serviceRanges.stream()
        .filter(range -> pool != null && pool.mayGrantPartOf(range))
        .findFirst()
        .map(range -> "the cluster's Services get addresses from " + range + " too; exclude it")
        .ifPresent(
            why -> all.add(Condition.of("ServiceRangeOverlap", true, "Overlap", why, generation)));
    if (PoolNote.configsDiffer(notes)) {
      all.add(
          Condition.of(
              "ConfigsDiffer", true, "ConfigsDiffer", PoolNote.difference(kind), generation));
    }
    return all;
  }
}
