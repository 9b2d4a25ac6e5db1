package settings;

import static settings.SettingsException.check;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import settings.text.Names;

/** What subnet pools and port pools have in common. */
public interface PoolRules {
  String name();

  /** The most values that one workspace may hold, unless {@link #quotas} covers it. */
  int quota();

  /**
   * The most values that a top-level tenant, {@code root:NAME} with all below it, may hold outside
   * the subtrees in {@link #quotas}. Unset means seven eighths of the pool, and at least {@link
   * #quota}.
   */
  @Nullable Integer tenantQuota();

  /** Limits shared by a verified path and everything below it. */
  Map<PathPattern, Integer> quotas();

  /** Who may use the pool; unset means everyone. */
  @Nullable List<PathPattern> workspaces();

  Duration coolDown();

  /** Checks each pool's shared keys, and that no two have one name or overlap. */
  static <P extends PoolRules> void checkAll(List<P> pools, BiPredicate<P, P> overlap) {
    check(pools.size() <= 256, "pools", "at most 256 pools are allowed");
    for (int i = 0; i < pools.size(); i++) {
      P pool = pools.get(i);
      String key = "pools[" + i + "]";
      check(Names.isDnsLabel(pool.name()), key + ".name", "must be a lower-case DNS label");
      check(pool.quota() >= 0, key + ".quota", "must not be negative");
      Integer tenantQuota = pool.tenantQuota();
      check(tenantQuota == null || tenantQuota >= 0, key + ".tenantQuota", "must not be negative");
      pool.quotas()
          .forEach(
              (path, limit) -> {
                check(!path.below(), key + ".quotas", path + " already means its subtree; drop :*");
                check(limit >= 0, key + ".quotas", path + " must not be negative");
              });
      for (P earlier : pools.subList(0, i)) {
        check(!earlier.name().equals(pool.name()), key + ".name", pool.name() + " is used twice");
        check(!overlap.test(earlier, pool), key, "overlaps pool " + earlier.name());
      }
    }
  }
}
