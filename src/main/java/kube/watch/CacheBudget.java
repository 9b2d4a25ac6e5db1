package kube.watch;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import kube.client.ObjectVersion;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the bytes that all watches of tenants' objects keep. What does not fit is kept as a
 * summary. Confined to {@link Kube}'s context.
 *
 * <p>A top-level tenant may hold at most twice what is still free, and a workspace four times what
 * is still free to its tenant. So nothing is ever evicted, yet whoever holds little finds room, and
 * a tenant gains nothing by making workspaces.
 */
public final class CacheBudget implements Retention {
  /** About what an object costs beside its JSON: its key, its header and the maps' entries. */
  private static final int OVERHEAD = 300;

  private static final class Account {
    final String name;
    final @Nullable Account tenant;
    long used;

    Account(String name, @Nullable Account tenant) {
      this.name = name;
      this.tenant = tenant;
    }
  }

  private final UnaryOperator<String> tenantOf;
  private final Map<String, Account> tenants = new HashMap<>();
  private final Map<String, Account> workspaces = new HashMap<>();
  private long free;

  /** The function names the top-level tenant of a workspace. */
  public CacheBudget(long bytes, UnaryOperator<String> tenantOf) {
    free = bytes;
    this.tenantOf = tenantOf;
  }

  @Override
  public ObjectVersion keep(String root, ObjectVersion object) {
    Account workspace = workspaces.computeIfAbsent(object.key().workspace(), this::open);
    long tenantRoom = (2 * free - requireNonNull(workspace.tenant).used) / 3 - cost(object);
    boolean fits = tenantRoom >= 0 && workspace.used + cost(object) <= 4 * tenantRoom;
    ObjectVersion kept = (fits ? object : object.summarised()).chargedTo(workspace);
    charge(workspace, cost(kept));
    return kept;
  }

  @Override
  public void release(ObjectVersion kept) {
    charge(kept.attachment(Account.class), -cost(kept));
  }

  private Account open(String workspace) {
    return new Account(
        workspace,
        tenants.computeIfAbsent(tenantOf.apply(workspace), name -> new Account(name, null)));
  }

  private void charge(Account workspace, long bytes) {
    Account tenant = requireNonNull(workspace.tenant);
    free -= bytes;
    workspace.used += bytes;
    tenant.used += bytes;
    if (workspace.used == 0) {
      workspaces.remove(workspace.name);
    }
    if (tenant.used == 0) {
      tenants.remove(tenant.name);
    }
  }

  private static long cost(ObjectVersion object) {
    return (long) object.bytesHeld() + OVERHEAD;
  }
}
