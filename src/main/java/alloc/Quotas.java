package alloc;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import settings.PathPattern;

/** How much of each pool each workspace, and each subtree with a limit of its own, holds. */
final class Quotas {
  /** What a limit applies to: a workspace's identity, or a subtree's path. */
  record Account(String pool, String owner, boolean subtree, int limit) {}

  private final Map<Account, Long> used = new HashMap<>();

  /**
   * A subtree's limit replaces the per-workspace one; nested subtrees all apply. The host has none.
   */
  static List<Account> accounts(Pool pool, @Nullable Holder holder, LeaseKey key) {
    if (holder == null) {
      return List.of();
    }
    List<Account> accounts = new ArrayList<>(1);
    Map<PathPattern, Integer> limits = pool.rules().quotas();
    if (holder.verified() && !limits.isEmpty()) {
      String path = key.workspace() + ":";
      for (int end = path.indexOf(':'); end >= 0; end = path.indexOf(':', end + 1)) {
        Integer limit = limits.get(new PathPattern(path.substring(0, end), false));
        if (limit != null) {
          accounts.add(new Account(pool.name(), path.substring(0, end), true, limit));
        }
      }
    }
    if (accounts.isEmpty()) {
      accounts.add(new Account(pool.name(), holder.workspace(), false, pool.rules().quota()));
    }
    return accounts;
  }

  /** Adds a cost, or with a negative one gives it back. */
  void charge(List<Account> accounts, long cost) {
    accounts.forEach(account -> used.merge(account, cost, (a, b) -> a + b == 0 ? null : a + b));
  }

  /** The first account that cannot bear a cost, if any. */
  @Nullable Account exceeded(List<Account> accounts, long cost) {
    for (Account account : accounts) {
      if (used.getOrDefault(account, 0L) + cost > account.limit()) {
        return account;
      }
    }
    return null;
  }
}
