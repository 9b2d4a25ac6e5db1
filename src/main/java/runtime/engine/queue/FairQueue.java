package runtime.engine.queue;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * Hands out workers in turns: first between top-level tenants, then between a tenant's workspaces.
 * So a backlog delays another tenant by one item, however many workspaces it is spread over.
 *
 * <p>Runs that stall could still hold every worker. Spare workers are therefore kept for workspaces
 * that have nothing in flight, and one tenant gets at most a quarter of them.
 */
public final class FairQueue<T> {
  /** An item that has a worker until {@link #done}. */
  public record Turn<T>(T item, String workspace, boolean spare) {}

  private static final class Tenant<T> {
    final String name;

    /** Its workspaces that could start an item: those with none in flight, and the others. */
    final Set<Line<T>> idle = new LinkedHashSet<>(2);

    final Set<Line<T>> busy = new LinkedHashSet<>(2);
    int lines;
    int spares;

    Tenant(String name) {
      this.name = name;
    }
  }

  private static final class Line<T> {
    final Queue<T> items = new ArrayDeque<>(2);
    final String workspace;
    final Tenant<T> tenant;
    int out;

    Line(String workspace, Tenant<T> tenant) {
      this.workspace = workspace;
      this.tenant = tenant;
      tenant.lines++;
    }
  }

  private final int perWorkspace;
  private final int sparesPerTenant;
  private final UnaryOperator<String> tenantOf;
  private final Map<String, Line<T>> lines = new HashMap<>();
  private final Map<String, Tenant<T>> tenants = new HashMap<>();

  /** The tenants that could use a worker, and those that could use a spare one, in turn. */
  private final Set<Tenant<T>> turns = new LinkedHashSet<>();

  private final Set<Tenant<T>> spareTurns = new LinkedHashSet<>();
  private int freeWorkers;
  private int freeSpares;
  private int size;

  public FairQueue(int workers, int spares, int perWorkspace, UnaryOperator<String> tenantOf) {
    freeWorkers = workers;
    freeSpares = spares;
    sparesPerTenant = Math.max(1, spares / 4);
    this.perWorkspace = perWorkspace;
    this.tenantOf = tenantOf;
  }

  public void add(String workspace, T item) {
    Line<T> line =
        lines.computeIfAbsent(
            workspace,
            id -> new Line<>(id, tenants.computeIfAbsent(tenantOf.apply(id), Tenant::new)));
    line.items.add(item);
    size++;
    if (line.items.size() == 1) {
      file(line);
    }
  }

  public boolean canTake() {
    return freeWorkers > 0 ? !turns.isEmpty() : freeSpares > 0 && !spareTurns.isEmpty();
  }

  /** Removes the first item of the workspace whose turn it is. */
  public Turn<T> take() {
    boolean spare = freeWorkers == 0;
    Tenant<T> tenant = first(spare ? spareTurns : turns);
    Line<T> line = first(tenant.idle.isEmpty() ? tenant.busy : tenant.idle);
    T item = line.items.remove();
    size--;
    // Both go to the back of their queues.
    turns.remove(tenant);
    spareTurns.remove(tenant);
    tenant.busy.remove(line);
    count(line, spare, 1);
    return new Turn<>(item, line.workspace, spare);
  }

  public void done(Turn<T> turn) {
    Line<T> line = requireNonNull(lines.get(turn.workspace()));
    count(line, turn.spare(), -1);
    if (line.out == 0 && line.items.isEmpty()) {
      lines.remove(line.workspace);
      if (--line.tenant.lines == 0) {
        tenants.remove(line.tenant.name);
      }
    }
  }

  public int size() {
    return size;
  }

  private void count(Line<T> line, boolean spare, int change) {
    line.out += change;
    if (spare) {
      freeSpares -= change;
      line.tenant.spares += change;
    } else {
      freeWorkers -= change;
    }
    file(line);
  }

  private void file(Line<T> line) {
    Tenant<T> tenant = line.tenant;
    boolean wants = !line.items.isEmpty();
    keepIf(wants && line.out == 0, tenant.idle, line);
    keepIf(wants && line.out > 0 && line.out < perWorkspace, tenant.busy, line);
    keepIf(!tenant.idle.isEmpty() || !tenant.busy.isEmpty(), turns, tenant);
    keepIf(!tenant.idle.isEmpty() && tenant.spares < sparesPerTenant, spareTurns, tenant);
  }

  private static <E> void keepIf(boolean belongs, Set<E> queue, E element) {
    if (belongs) {
      queue.add(element);
    } else {
      queue.remove(element);
    }
  }

  private static <E> E first(Set<E> queue) {
    return queue.iterator().next();
  }
}
