package operators;

import api.Resource;
import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.JobSpec;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import runtime.Outcome;
import runtime.Request;
import verticles.Tenure;

/** Starts a Job on a schedule in UTC. Of several missed times it makes up for the last. */
final class CronJobs {
  private static final CronParser PARSER =
      new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));

  @Group("example.com")
  @Version("v1")
  record CronJob(ObjectMeta metadata, Spec spec, Status status) implements Resource {}

  record Spec(String schedule, boolean suspend, String concurrency, int history, JobSpec job) {}

  record Status(Instant lastScheduleTime) {}

  static void register(Tenure tenure) {
    tenure
        .controller("cronjobs", CronJob.class)
        .owns(Job.class)
        .reconcile(
            (cron, request) ->
                request.children(Job.class).chain(jobs -> tick(cron, jobs, request)));
  }

  private static Uni<Outcome> tick(CronJob cron, List<Job> jobs, Request request) {
    Spec spec = cron.spec();
    ExecutionTime times;
    try {
      times = ExecutionTime.forCron(PARSER.parse(spec.schedule()));
    } catch (IllegalArgumentException e) {
      return Uni.createFrom().item(new Outcome.Rejected("BadSchedule", e.getMessage()));
    }
    ZonedDateTime now = request.now().atZone(ZoneOffset.UTC);
    Instant due = times.lastExecution(now.plusNanos(1)).orElseThrow().toInstant();
    Instant last =
        cron.status() == null
            ? Instant.parse(cron.metadata().getCreationTimestamp())
            : cron.status().lastScheduleTime();
    List<Job> active = jobs.stream().filter(job -> !isFinished(job)).toList();
    List<Job> done = jobs.stream().filter(CronJobs::isFinished).toList();
    boolean starts =
        due.isAfter(last)
            && !spec.suspend()
            && (active.isEmpty() || !spec.concurrency().equals("Forbid"));
    List<Job> kept =
        new ArrayList<>(done.subList(Math.max(0, done.size() - spec.history()), done.size()));
    kept.addAll(starts && spec.concurrency().equals("Replace") ? List.of() : active);
    if (starts) {
      // The name holds the time, so a run that is repeated starts no second Job.
      ObjectMeta name =
          new ObjectMetaBuilder().withName(cron.name() + "-" + due.getEpochSecond()).build();
      kept.removeIf(job -> job.getMetadata().getName().equals(name.getName()));
      kept.add(new JobBuilder().withMetadata(name).withSpec(spec.job()).build());
    }
    return request
        .ownAll(Job.class, kept)
        .call(() -> request.applyStatus(new Status(starts ? due : last)))
        .replaceWith(new Outcome.After(times.timeToNextExecution(now).orElseThrow()));
  }

  private static boolean isFinished(Job job) {
    return job.getStatus().getConditions().stream()
        .anyMatch(
            each -> each.getStatus().equals("True") && each.getType().matches("Complete|Failed"));
  }
}
