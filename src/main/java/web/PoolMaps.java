package web;

import alloc.LeaseKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import web.Ledgers.Ledger;

/**
 * The map of every pool.
 *
 * @param notLoaded for each kind whose pools are not known, why
 */
record PoolMaps(List<PoolMap> pools, Map<String, String> notLoaded) {
  /** A parameter such as {@code subnet/default=10.100.0.0/20} zooms into that part of that pool. */
  static PoolMaps of(Question question, List<Ledger> ledgers) {
    return new PoolMaps(
        ledgers.stream()
            .flatMap(ledger -> ledger.pools().stream())
            .map(pool -> PoolMap.of(pool, question.get(pool.kind().noun() + "/" + pool.name())))
            .toList(),
        Ledger.problems(ledgers));
  }

  /** Each kind comes from the first replica that has it loaded. */
  static PoolMaps join(List<Heard<PoolMaps>> all) {
    List<PoolMap> pools = new ArrayList<>();
    Map<String, String> notLoaded = new TreeMap<>();
    for (LeaseKind kind : LeaseKind.values()) {
      List<PoolMap> loaded =
          Heard.answers(all)
              .map(
                  maps ->
                      maps.pools.stream().filter(pool -> pool.kind().equals(kind.noun())).toList())
              .filter(some -> !some.isEmpty())
              .findFirst()
              .orElse(List.of());
      pools.addAll(loaded);
      if (loaded.isEmpty()) {
        Ledger.whyNotLoaded(kind, all, PoolMaps::notLoaded)
            .ifPresent(why -> notLoaded.put(kind.noun(), why));
      }
    }
    return new PoolMaps(pools, notLoaded);
  }
}
