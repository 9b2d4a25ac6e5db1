package operators;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import operators.CronJobs.CronJob;
import org.junit.jupiter.api.BeforeEach;
import testkit.TenureTest;
import testkit.TestClock;
import testkit.World;
import verticles.Tenure;

class CronJobsTest {
  private static final Path MANIFESTS = Path.of("k8s/cronjob.yaml");
  private static final String FAILED =
      "{startTime: '2030-01-01T00:00:00Z', conditions: [{type: FailureTarget, status: 'True'}, {type: Failed, status: 'True'}]}";

  private World world;

  @BeforeEach
  void start(World given) {
    world = given;
    world.install(MANIFESTS);
    Tenure tenure =
        world
            .tenure("controllers: []\nworkspaces: [$root:a]")
            .kubeconfig(world.account(MANIFESTS, "a"))
            .clock(world.clock());
    CronJobs.register(tenure);
    world.start(tenure);
  }

  @TenureTest
  void aJobStartsEachHourAndOnlyTheLastFinishedOnesAreKept() {
    create("history: 1");
    awaitJobs(0);
    world.clock().skip(Duration.ofHours(1));
    awaitJobs(0, 1);
    world.clock().skip(Duration.ofHours(1));
    awaitJobs(0, 1, 2);

    finish(0);
    finish(1);

    awaitJobs(1, 2);
  }

  @TenureTest
  void forbidWaitsForTheRunningJobAndReplaceEndsIt() {
    create("concurrency: Forbid");
    awaitJobs(0);
    world.writes();
    world.clock().skip(Duration.ofHours(1));
    assertThat(world.writes()).isEmpty();
    finish(0);
    awaitJobs(0, 1);

    world.patch("a", CronJob.class, "backup", "spec: {concurrency: Replace}");
    world.writes();
    world.clock().skip(Duration.ofHours(1));

    awaitJobs(0, 2);
  }

  @TenureTest
  void aSuspendedOneStartsNothingAndABadScheduleIsToldOf() {
    create("suspend: true");
    eventually(() -> assertThat(world.get("a", CronJob.class, "backup").status()).isNotNull());
    awaitJobs();

    world.patch("a", CronJob.class, "backup", "spec: {schedule: often}");

    eventually(
        () ->
            assertThat(world.list("a", Event.class))
                .extracting(Event::getReason)
                .contains("BadSchedule"));
  }

  /** The test clock is years ahead of the object's creation, so the first Job is due at once. */
  private void create(String more) {
    String job =
        "{template: {spec: {restartPolicy: Never, containers: [{name: tar, image: busybox}]}}}";
    world.create(
        "a",
        CronJob.class,
        "backup",
        "spec: {schedule: '0 * * * *', job: " + job + ", " + more + "}");
  }

  private void finish(int hour) {
    world.patchStatus("a", Job.class, nameAt(hour), FAILED);
  }

  private void awaitJobs(Integer... hours) {
    eventually(
        () ->
            assertThat(world.list("a", Job.class))
                .extracting(job -> job.getMetadata().getName())
                .isEqualTo(List.of(hours).stream().map(CronJobsTest::nameAt).toList()));
  }

  private static String nameAt(int hour) {
    return "backup-" + TestClock.START.plus(Duration.ofHours(hour)).getEpochSecond();
  }
}
