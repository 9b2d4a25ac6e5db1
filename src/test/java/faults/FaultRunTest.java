package faults;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import cli.install.Admin;
import cli.sandbox.ControlPlane;
import io.fabric8.kubernetes.api.model.ConfigMap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import kube.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import testkit.KubernetesWorld;
import testkit.SharedPlane;
import testkit.World;

/** {@code -Dfaults=1000 -Dreplicas=3 -Dseed=7} makes the short run a long one. */
class FaultRunTest {
  @Test
  @Timeout(value = 12, unit = TimeUnit.HOURS)
  void noFaultDuplicatesOrLosesAGrant(@TempDir Path directory) throws Exception {
    long seed = Long.getLong("seed", 1);
    try (ControlPlane plane = new ControlPlane(directory, line -> {}).start();
        Admin admin = new Admin(plane.kubeconfig("admin"))) {
      SharedPlane.install(admin);
      try (KubernetesWorld world = new KubernetesWorld(plane, admin)) {
        try {
          run(world, seed);
        } finally {
          keepLogs(world, Path.of("target", "fault-run-" + seed));
        }
      }
    }
  }

  private static void run(KubernetesWorld world, long seed) throws Exception {
    History history = world.closing(new History(world));
    Checker checker = history.checker();
    FaultRun run = new FaultRun(world, history, Integer.getInteger("replicas", 2), seed);
    Traffic traffic = world.closing(new Traffic(world, seed));
    eventually(() -> assertThat(checker.grants()).isGreaterThan(20));

    Map<Fault, Integer> struck = run.inflict(Integer.getInteger("faults", 40));
    traffic.close();

    System.out.printf("Seed %d: %d grants under %s%n", seed, checker.grants(), struck);
    assertThat(checker.violations()).isEmpty();
    String ledger = world.home(Kind.of(ConfigMap.class));
    eventually(
        () -> {
          assertThat(history.isCurrent()).isTrue();
          assertThat(checker.unserved()).isEmpty();
          assertThat(Checker.recorded(world.admin().find(ledger).orElseThrow()))
              .containsExactlyInAnyOrderElementsOf(checker.shown());
        });
    assertThat(checker.violations()).isEmpty();
    assertThat(run.allAlive()).as("no replica ends by itself").isTrue();
  }

  private static void keepLogs(World world, Path folder) throws IOException {
    Files.createDirectories(folder);
    try (var logs = Files.newDirectoryStream(world.directory(), "*.log")) {
      for (Path log : logs) {
        Files.copy(log, folder.resolve(log.getFileName()));
      }
    }
  }
}
