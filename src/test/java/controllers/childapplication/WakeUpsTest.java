package controllers.childapplication;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.ChildApplication;
import api.Component.Pds;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Context;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import runtime.Clock;
import support.OnEachProvider;
import testkit.World;
import verticles.Tenure;

/** A change causes a pass of the applications that read it, and of no other. */
class WakeUpsTest {
  private final AtomicInteger passes = new AtomicInteger();

  /** A pass asks for the time exactly once. */
  private final Clock counting =
      new Clock() {
        @Override
        public Instant now() {
          String controller = ChildApplicationController.class.getName();
          if (StackWalker.getInstance()
              .walk(
                  frames ->
                      frames.limit(4).anyMatch(frame -> frame.getClassName().equals(controller)))) {
            passes.incrementAndGet();
          }
          return SYSTEM.now();
        }

        @Override
        public Cancellable after(Context context, Duration delay, Runnable task) {
          return SYSTEM.after(context, delay, task);
        }
      };

  @OnEachProvider
  void amongAFewApplications(World world) {
    onlyReadersHaveAPass(world, 20);
  }

  /** On a control plane of its own, because every later test's operator would list them all. */
  @Test
  void amongAThousand(@TempDir Path directory) throws Exception {
    PrivatePlane.run(directory, world -> onlyReadersHaveAPass(world, 1000));
  }

  private void onlyReadersHaveAPass(World world, int count) {
    Shop shop = Shop.complete(world, "acme");
    List<String> others = IntStream.range(1, count).mapToObj(i -> "a" + i).toList();
    String listed =
        others.stream().map(app -> ", {name: " + app + "}").collect(Collectors.joining());
    shop.setApps("{name: shop}" + listed);
    others.parallelStream()
        .forEach(
            app ->
                world.create(
                    "acme",
                    ChildApplication.class,
                    app,
                    "{metadata: {finalizers: [%s]}, spec: {networkRef: {name: net}, app: %s}}"
                        .formatted(ChildApplication.FINALIZER, app)));
    world.workspace("other:c");
    Tenure first = world.start(Shop.CONFIG);
    shop.expect("Ready");
    String all = world.collection("acme", Kind.of(ChildApplication.class));
    eventually(
        () ->
            assertThat(world.admin().find(all).orElseThrow().findValues("conditions"))
                .hasSize(count));
    // A restart writes nothing, so no late echo of a write can add a pass.
    world.stop(first);
    world.start(world.tenure(Shop.CONFIG).clock(counting));
    eventually(() -> assertThat(passes).hasValueGreaterThanOrEqualTo(count));
    shop.setComponent(Pds.class, "p", "ready: false");
    shop.expect("WaitingForComponents");
    passes.set(0);

    world.labelWorkspace("other:c", ChildApplication.WORKSPACE_LABEL, "shop");
    world.labelWorkspace("acme", "unrelated", "x");
    world.create("other:c", Pds.class, "p", "");
    shop.setComponent(Pds.class, "p", "ready: true");
    shop.expect("Ready");
    shop.setApps("{name: shop, stopped: true}" + listed);
    shop.expect("Stopped");

    assertThat(passes)
        .as("one for each change, and at most one for each write's echo")
        .hasValueBetween(2, 5);
  }
}
