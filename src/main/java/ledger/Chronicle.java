package ledger;

import alloc.engine.Allocator;
import alloc.pages.Holding;
import alloc.pages.LeaseRecord;
import alloc.values.Block;
import bus.transport.Holdings;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Logs each grant, move and release, and hands each holding that ends to the history. Only the
 * replica that answers for the holder does either, so each happens once.
 */
final class Chronicle {
  private final Surroundings around;
  private final Allocator allocator;
  private final HostRequests hosts;

  Chronicle(Surroundings around, Allocator allocator, HostRequests hosts) {
    this.around = around;
    this.allocator = allocator;
    this.hosts = hosts;
  }

  void changed(@Nullable LeaseRecord before, @Nullable LeaseRecord after) {
    if (before != null && after != null && before.holderId().equals(after.holderId())) {
      return;
    }
    if (before != null && isOurs(before)) {
      around.outlet().chronicle("Released " + before.describe());
      around.outlet().publish(new Holdings.Ended(List.of(Holding.of(before, around.now())), false));
    }
    if (after != null && isOurs(after)) {
      List<Block> left = allocator.othersOf(after);
      around
          .outlet()
          .chronicle(
              (left.isEmpty() ? "Granted " : "Moved " + left.get(0) + " to ") + after.describe());
    }
  }

  /**
   * Hands over the cooling records of workspaces that were just gained. Their former replica may
   * have crashed between freeing a value and storing its history.
   */
  void gained(Predicate<String> workspaces) {
    boolean first = around.mayGrant() && around.ownership().now().rank() == 0;
    List<Holding> ended =
        allocator.cooling().stream()
            .filter(
                each -> each.holder() == null ? first : workspaces.test(each.holder().workspace()))
            .map(Holding::of)
            .toList();
    if (!ended.isEmpty()) {
      around.outlet().publish(new Holdings.Ended(ended, true));
    }
  }

  private boolean isOurs(LeaseRecord entry) {
    return entry.holder() == null ? hosts.isServing(entry.holderId()) : allocator.isOurs(entry);
  }
}
