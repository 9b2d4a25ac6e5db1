package alloc.policy;

import static java.util.Objects.requireNonNullElse;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import alloc.pages.PageSet;
import alloc.policy.PoolReport.Span;
import alloc.policy.PoolReport.State;
import alloc.values.Block;
import alloc.values.Extent;
import alloc.values.Family;
import api.PoolView;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Says how the pools are used: to an administrator in full, and to a tenant its own part. */
public record Reports(LeaseKind kind, Inventory inventory, PageSet pageSet, WaitingList waiting) {

  /** Each pool's totals, and then those of the grants that are in none. It is cheap. */
  public List<PoolUsage> usage() {
    List<PoolUsage> all = new ArrayList<>();
    for (Pool pool : inventory.pools()) {
      Inventory.Amounts amounts = inventory.amountsIn(pool);
      double excluded = Math.max(0, pool.size() - pool.capacity() - amounts.inExclusions);
      // A value goes on cooling while its own workspace holds a part of it.
      double cooling =
          Math.min(amounts.cooling, Math.max(0, pool.size() - amounts.held - excluded));
      all.add(
          new PoolUsage(
              pool.name(),
              pool,
              pool.size(),
              amounts.held,
              cooling,
              excluded,
              waiting.waitingFor(pool)));
    }
    inventory
        .amountsOutside()
        .forEach(
            (pool, left) ->
                all.add(
                    new PoolUsage(
                        formerName(pool),
                        null,
                        left.held + left.cooling,
                        left.held,
                        left.cooling,
                        0,
                        0)));
    return all;
  }

  /** The same with every holder. {@code doubts} says why an unverified holder's path is so. */
  public List<PoolReport> pools(Function<Holder, String> doubts) {
    Map<String, List<LeaseRecord>> byPool =
        Stream.concat(pageSet.grants().stream(), inventory.cooling().all().stream())
            .sorted(Comparator.comparing(LeaseRecord::value))
            .collect(Collectors.groupingBy(this::poolNameOf));
    return usage().stream()
        .filter(use -> use.pool() != null || byPool.containsKey(use.name()))
        .map(use -> report(use, byPool.getOrDefault(use.name(), List.of()), doubts))
        .toList();
  }

  /** The pools that are open to a workspace, or in which it holds something. */
  public List<PoolView.Entry> seenBy(Holder holder, LeaseKey key) {
    List<PoolView.Entry> entries = new ArrayList<>();
    for (Pool pool : inventory.pools()) {
      boolean open = !pool.isClosed() && pool.admits(holder.verified(), key.workspace());
      long held = inventory.quotas().heldIn(pool, holder.workspace());
      boolean ports = kind == LeaseKind.PORT;
      if (open || held > 0) {
        entries.add(
            new PoolView.Entry(
                pool.name(),
                pool.family().word(),
                pool.ranges().stream().map(Extent::toString).toList(),
                ports ? null : (long) pool.usual(),
                ports ? null : (long) pool.shortest(),
                open ? null : true,
                Quotas.accounts(pool, holder, key, false).stream()
                    .mapToLong(Quotas.Account::limit)
                    .min()
                    .orElseThrow(),
                held));
      }
    }
    return entries;
  }

  private String poolNameOf(LeaseRecord entry) {
    Pool pool = inventory.poolOf(entry.value());
    return pool == null ? formerName(entry.pool()) : pool.name();
  }

  /** What a pool that has shrunk left outside must not be taken for that pool. */
  private String formerName(String pool) {
    boolean taken = inventory.pools().stream().anyMatch(each -> each.name().equals(pool));
    return pool.isEmpty() ? "(none)" : taken ? pool + " (outside)" : pool;
  }

  private PoolReport report(
      PoolUsage usage, List<LeaseRecord> records, Function<Holder, String> doubts) {
    Pool pool = usage.pool();
    List<Span> spans = new ArrayList<>();
    List<Span> nested = new ArrayList<>();
    for (Block block : pool == null ? List.<Block>of() : pool.exclusions()) {
      spans.add(new Span(block, State.EXCLUDED, null, "", null));
    }
    records.forEach(entry -> (entry.nested() ? nested : spans).add(spanOf(entry, doubts)));
    spans.sort(Comparator.comparing(Span::value));
    return new PoolReport(
        kind,
        usage,
        pool == null ? around(records) : pool.ranges(),
        pool == null ? records.get(0).value().sizeBits() : pool.family().bits() - pool.usual(),
        List.copyOf(spans),
        List.copyOf(nested));
  }

  private static List<Extent> around(List<LeaseRecord> sorted) {
    Map<Family, Extent> byFamily = new EnumMap<>(Family.class);
    for (LeaseRecord entry : sorted) {
      byFamily.merge(
          entry.value().family(),
          Extent.of(entry.value()),
          (low, high) -> new Extent(low.family(), low.first(), low.last().max(high.last())));
    }
    return byFamily.values().stream()
        .map(run -> run.family() == Family.PORT ? run : Extent.of(run.enclosing()))
        .toList();
  }

  private static Span spanOf(LeaseRecord entry, Function<Holder, String> doubts) {
    Holder holder = entry.holder();
    return new Span(
        entry.value(),
        entry.kept() ? State.KEPT : entry.cooling() ? State.COOLING : State.HELD,
        entry.key(),
        entry.name(),
        requireNonNullElse(entry.freedAt(), entry.time()),
        holder == null || holder.verified() ? "" : doubts.apply(holder),
        entry.parent() == null ? "" : entry.parent().name());
  }
}
