package faults;

import static org.assertj.core.api.Assertions.assertThat;

import api.SubnetLease;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import kube.ApiException;
import testkit.World;

/** Creates, edits and deletes leases at a steady rate. So few live at once that all of them fit. */
final class Traffic implements AutoCloseable {
  private static final int WORKSPACES = 12;
  private static final int LEASES = 28;

  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final ScheduledFuture<?> acting;
  private final World world;
  private final Random random;

  Traffic(World world, long seed) {
    this.world = world;
    random = new Random(seed);
    IntStream.range(0, WORKSPACES).forEach(n -> world.workspace("w" + n));
    acting = thread.scheduleWithFixedDelay(this::act, 0, 20, TimeUnit.MILLISECONDS);
  }

  private void act() {
    int slot = random.nextInt(LEASES);
    String workspace = "w" + slot % WORKSPACES;
    String name = "lease" + slot;
    int action = random.nextInt(10);
    int number = random.nextInt(1000);
    try {
      if (action < 5) {
        world.create(workspace, SubnetLease.class, name, "spec: {prefixLength: 24}");
      } else if (action < 7) {
        world.delete(workspace, SubnetLease.class, name);
      } else {
        String edit = action < 8 ? "purpose: p" + number : "prefixLength: " + (24 + number % 3);
        world.patch(workspace, SubnetLease.class, name, "spec: {" + edit + "}");
      }
    } catch (ApiException refused) {
      // The name is taken or missing, or the server is down: the history says what happened.
    }
  }

  @Override
  public void close() throws InterruptedException {
    assertThat(acting.isDone() && !acting.isCancelled()).as("the traffic broke off").isFalse();
    thread.shutdown();
    assertThat(thread.awaitTermination(2, TimeUnit.MINUTES)).isTrue();
  }
}
