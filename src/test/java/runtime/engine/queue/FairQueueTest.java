package runtime.engine.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A workspace's tenant is its first letter. */
class FairQueueTest {
  @Test
  void tenantsTakeTurnsHoweverManyWorkspacesTheyHave() {
    FairQueue<String> queue = queue(1, 0, "a1", "a1", "a2", "a2", "a3", "b1", "b1", "c1");
    List<String> order = new ArrayList<>();
    while (queue.canTake()) {
      FairQueue.Turn<String> turn = queue.take();
      order.add(turn.item());
      queue.done(turn);
    }

    assertThat(order).containsExactly("a1", "b1", "c1", "a2", "b1", "a3", "a1", "a2");
    assertThat(queue.size()).isZero();
  }

  @Test
  void aTenantWhoseRunsStallLeavesSpareWorkersToOthers() {
    FairQueue<String> queue =
        queue(8, 8, IntStream.range(0, 200).mapToObj(n -> "a" + n % 50).toArray(String[]::new));
    assertThat(takeAll(queue)).hasSize(10);

    List.of("b1", "b1", "c1").forEach(workspace -> queue.add(workspace, workspace));

    List<FairQueue.Turn<String>> spare = takeAll(queue);
    assertThat(spare).extracting(FairQueue.Turn::item).containsExactly("b1", "c1");
    queue.done(spare.get(0));
    assertThat(takeAll(queue)).extracting(FairQueue.Turn::item).containsExactly("b1");
  }

  @Test
  void withoutSparesTheWorkersAreTheLimit() {
    assertThat(takeAll(queue(2, 0, "a1", "b1", "c1"))).hasSize(2);
  }

  private static FairQueue<String> queue(int workers, int spares, String... workspaces) {
    FairQueue<String> queue = new FairQueue<>(workers, spares, 4, id -> id.substring(0, 1));
    Stream.of(workspaces).forEach(workspace -> queue.add(workspace, workspace));
    return queue;
  }

  private static List<FairQueue.Turn<String>> takeAll(FairQueue<String> queue) {
    List<FairQueue.Turn<String>> taken = new ArrayList<>();
    while (queue.canTake()) {
      taken.add(queue.take());
    }
    return taken;
  }
}
