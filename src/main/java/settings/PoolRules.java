package settings;

import static settings.SettingsException.check;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import settings.text.Names;

/** What subnet pools and port pools have in common. */
public interface PoolRules {
  /** The most pools of one kind, in the config and as objects together. */
  int MAX_POOLS = 256;

  String name();

  /** The most values that one workspace may hold, unless {@link #quotas} covers it. */
  @JsonPropertyDescription("The most values that one workspace may hold.")
  int quota();

  /**
   * The most values that a top-level tenant, {@code root:NAME} with all below it, may hold outside
   * the subtrees in {@link #quotas}. Unset means seven eighths of the pool, and at least {@link
   * #quota}.
   */
  @JsonPropertyDescription(
      "The most that root:NAME with all below it may hold. Default: seven eighths of the pool.")
  @Nullable Integer tenantQuota();

  /** Limits shared by a verified path and everything below it. */
  @JsonPropertyDescription("By path, a limit for that whole subtree, in place of the other two.")
  Map<PathPattern, Integer> quotas();

  /** Who may use the pool; unset means everyone. */
  @JsonPropertyDescription("The paths that may use the pool, such as root:acme:*. Default: all.")
  @Nullable List<PathPattern> workspaces();

  @JsonPropertyDescription("How long a freed value is kept from other workspaces.")
  Duration coolDown();

  /** Whether the pool is being drained: holders keep their values, and nothing new is granted. */
  @JsonPropertyDescription(
      "Drains the pool: holders keep their values, and nothing new is granted.")
  boolean closed();

  /** Whether some value lies in both pools. */
  boolean overlaps(PoolRules other);

  /** Checks the keys that both kinds have, and names a wrong one after this prefix. */
  default void checkShared(String prefix) {
    check(Names.isDnsLabel(name()), prefix + "name", "must be a lower-case DNS label");
    check(quota() >= 0, prefix + "quota", "must not be negative");
    Integer tenantQuota = tenantQuota();
    check(tenantQuota == null || tenantQuota >= 0, prefix + "tenantQuota", "must not be negative");
    quotas()
        .forEach(
            (path, limit) -> {
              check(!path.below(), prefix + "quotas", path + " already means its subtree; drop :*");
              check(limit >= 0, prefix + "quotas", path + " must not be negative");
            });
  }

  /** Checks each pool's shared keys, and that no two have one name or overlap. */
  static void checkAll(List<? extends PoolRules> pools) {
    check(pools.size() <= MAX_POOLS, "pools", "at most " + MAX_POOLS + " pools are allowed");
    for (int i = 0; i < pools.size(); i++) {
      PoolRules pool = pools.get(i);
      String key = "pools[" + i + "]";
      pool.checkShared(key + ".");
      for (PoolRules earlier : pools.subList(0, i)) {
        check(!earlier.name().equals(pool.name()), key + ".name", pool.name() + " is used twice");
        check(!earlier.overlaps(pool), key, "overlaps pool " + earlier.name());
      }
    }
  }

  /** Checks the number of a pool's ranges, and that no two of them overlap. */
  static <R> void checkRanges(List<R> ranges, BiPredicate<R, R> overlap) {
    check(ranges.size() <= 64, "ranges", "a pool has at most 64 ranges");
    for (int i = 0; i < ranges.size(); i++) {
      for (R earlier : ranges.subList(0, i)) {
        check(
            !overlap.test(earlier, ranges.get(i)),
            "ranges",
            ranges.get(i) + " overlaps " + earlier);
      }
    }
  }
}
