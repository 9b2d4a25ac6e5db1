package alloc.policy;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.pages.Holder;
import alloc.pages.LeaseRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import settings.PathPattern;
import settings.PoolRules;

/** How much of each pool each workspace, tenant and named subtree holds and has cooling. */
public final class Quotas {
  /** The owner of the one tenant account that all unverified workspaces share. */
  static final String UNVERIFIED = "(unverified)";

  /** Replicas are never this many grants apart for long, and so many commit markers are cheap. */
  private static final int MARKED_HEADROOM = 4096;

  /** What a limit applies to. */
  enum Scope {
    WORKSPACE,
    TENANT,
    SUBTREE,
    /** A workspace's nested values, each of which counts as one. */
    NESTED
  }

  /** One limit. Its owner is a workspace's identity, or a path. */
  public record Account(Pool pool, Scope scope, String owner, long limit) {
    /** The most that may be held and cooling together, lest churn leave a whole pool cooling. */
    long reach() {
      return scope == Scope.NESTED
          ? 2 * limit
          : Math.max(limit, Math.min(2 * limit, pool.largestShare()));
    }

    String describe(LeaseKind kind) {
      if (scope == Scope.NESTED) {
        return "the workspace's quota of leases with a parent in pool %s is %d"
            .formatted(pool.name(), limit);
      }
      String whose =
          scope == Scope.WORKSPACE
              ? "the workspace's quota"
              : owner.equals(UNVERIFIED)
                  ? "the quota shared by workspaces with unverified paths"
                  : "the quota shared below " + owner;
      return "%s in pool %s is %d %ss".formatted(whose, pool.name(), limit, kind.noun());
    }
  }

  private static final class Use {
    long held;
    long cooling;
    long kept;
    Instant latestGrant = Instant.MIN;
  }

  private static final Use UNUSED = new Use();

  private final Map<Account, Use> uses = new HashMap<>();

  /** What each workspace holds under a subtree's limit, where it has no account of its own. */
  private final Map<Account, Long> shares = new HashMap<>();

  /**
   * The limits on a lease, outermost first. Named subtrees, which all apply, replace the tenant's
   * and the workspace's. The host has none.
   */
  static List<Account> accounts(
      @Nullable Pool pool, @Nullable Holder holder, LeaseKey key, boolean nested) {
    if (pool == null || holder == null) {
      return List.of();
    } else if (nested) {
      return List.of(new Account(pool, Scope.NESTED, holder.workspace(), pool.nestedQuota()));
    }
    List<Account> accounts = new ArrayList<>(2);
    Map<PathPattern, Integer> limits = pool.rules().quotas();
    if (holder.verified() && !limits.isEmpty()) {
      String path = key.workspace() + ":";
      for (int end = path.indexOf(':'); end >= 0; end = path.indexOf(':', end + 1)) {
        Integer limit = limits.get(new PathPattern(path.substring(0, end), false));
        if (limit != null) {
          accounts.add(new Account(pool, Scope.SUBTREE, path.substring(0, end), limit));
        }
      }
    }
    if (accounts.isEmpty()) {
      // An unverified path may name any tenant, whose quota it must not be able to use up.
      String tenant = holder.verified() ? tenantOf(key.workspace()) : UNVERIFIED;
      accounts.add(new Account(pool, Scope.TENANT, tenant, pool.tenantQuota()));
      accounts.add(accountOf(pool, holder.workspace()));
    }
    return accounts;
  }

  /** How much of its quotas a record takes. */
  public static long costOf(Pool pool, LeaseRecord entry) {
    return entry.nested() ? 1 : pool.cost(entry.value().length());
  }

  /** How much one workspace holds of a pool. */
  long heldIn(Pool pool, String workspace) {
    Account own = accountOf(pool, workspace);
    return useOf(own).held + shares.getOrDefault(own, 0L);
  }

  /** Counts a record in or, with -1, out. */
  void charge(Pool pool, LeaseRecord entry, int change) {
    long cost = change * costOf(pool, entry);
    List<Account> accounts = accounts(pool, entry.holder(), entry.key(), entry.nested());
    if (!accounts.isEmpty() && accounts.get(0).scope() == Scope.SUBTREE && !entry.cooling()) {
      Account own = accountOf(pool, requireNonNull(entry.holder()).workspace());
      shares.merge(own, cost, (a, b) -> a + b == 0 ? null : a + b);
    }
    for (Account account : accounts) {
      Use use = uses.computeIfAbsent(account, same -> new Use());
      // A kept value holds its heir's place, which nothing may then take.
      boolean cools = entry.cooling() && !entry.kept();
      use.held += cools ? 0 : cost;
      use.cooling += cools ? cost : 0;
      use.kept += entry.kept() ? cost : 0;
      if (entry.time().isAfter(use.latestGrant)) {
        use.latestGrant = entry.time();
      }
      if (use.held == 0 && use.cooling == 0) {
        uses.remove(account);
      }
    }
  }

  /** The innermost account that cannot hold this much more, if any. */
  public @Nullable Account exceeded(List<Account> accounts, long cost) {
    return innermost(accounts, account -> useOf(account).held + cost > account.limit());
  }

  /** The innermost account that has too much cooling to take this much more space, if any. */
  @Nullable Account overreached(List<Account> accounts, long cost) {
    return innermost(
        accounts,
        account -> {
          Use use = useOf(account);
          return use.cooling > 0 && use.held + use.cooling + cost > account.reach();
        });
  }

  boolean countsKept(Account account) {
    return useOf(account).kept > 0;
  }

  /** Whether a grant may have taken the place in these accounts that was freed at that time. */
  boolean grantedSince(List<Account> accounts, Instant freed) {
    // Grants are dated to the second.
    return innermost(accounts, account -> useOf(account).latestGrant.plusSeconds(1).isAfter(freed))
        != null;
  }

  /**
   * The owner on whose marker page replicas' grants must meet to keep to these limits, if any. The
   * tenant quota that nobody set asks for that only where it could be passed, since every lease is
   * under it and a commit marker costs a write.
   */
  public @Nullable String sharedBy(List<Account> accounts, long cost) {
    if (accounts.isEmpty()) {
      return null;
    }
    Account outermost = accounts.get(0);
    PoolRules rules = outermost.pool().rules();
    long held = useOf(outermost).held + cost;
    return outermost.scope() == Scope.SUBTREE
            || rules.tenantQuota() != null
            || (held > rules.quota() && outermost.limit() - held < MARKED_HEADROOM)
        ? outermost.owner()
        : null;
  }

  private static Account accountOf(Pool pool, String workspace) {
    return new Account(pool, Scope.WORKSPACE, workspace, pool.rules().quota());
  }

  private Use useOf(Account account) {
    return uses.getOrDefault(account, UNUSED);
  }

  private static @Nullable Account innermost(List<Account> accounts, Predicate<Account> test) {
    for (int i = accounts.size() - 1; i >= 0; i--) {
      if (test.test(accounts.get(i))) {
        return accounts.get(i);
      }
    }
    return null;
  }

  private static String tenantOf(String path) {
    int end = path.indexOf(':', path.indexOf(':') + 1);
    return end < 0 ? path : path.substring(0, end);
  }
}
