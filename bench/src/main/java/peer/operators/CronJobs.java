package peer.operators;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.JobSpec;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The example's CronJob operator. It sends no Event for a bad schedule. */
final class CronJobs implements Reconciler<CronJobs.CronJob> {
  private static final CronParser PARSER =
      new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));

  /** The kind. */
  @Group("example.com")
  @Version("v1")
  public static class CronJob extends CustomResource<Spec, Status> implements Namespaced {}

  record Spec(String schedule, boolean suspend, String concurrency, int history, JobSpec job) {}

  record Status(Instant lastScheduleTime) {}

  @Override
  public List<EventSource<?, CronJob>> prepareEventSources(EventSourceContext<CronJob> context) {
    return List.of(
        new InformerEventSource<>(
            InformerEventSourceConfiguration.from(Job.class, CronJob.class).build(), context));
  }

  @Override
  public UpdateControl<CronJob> reconcile(CronJob cron, Context<CronJob> context) {
    Spec spec = cron.getSpec();
    ExecutionTime times;
    try {
      times = ExecutionTime.forCron(PARSER.parse(spec.schedule()));
    } catch (IllegalArgumentException e) {
      return UpdateControl.noUpdate();
    }
    ZonedDateTime now = ZonedDateTime.now(ZoneOffset.UTC);
    Instant due = times.lastExecution(now.plusNanos(1)).orElseThrow().toInstant();
    Instant last =
        cron.getStatus() == null
            ? Instant.parse(cron.getMetadata().getCreationTimestamp())
            : cron.getStatus().lastScheduleTime();
    List<Job> jobs =
        context
            .getSecondaryResourcesAsStream(Job.class)
            .sorted(Comparator.comparing(job -> job.getMetadata().getName()))
            .toList();
    List<Job> active = jobs.stream().filter(job -> !isFinished(job)).toList();
    List<Job> done = jobs.stream().filter(CronJobs::isFinished).toList();
    boolean starts =
        due.isAfter(last)
            && !spec.suspend()
            && (active.isEmpty() || !spec.concurrency().equals("Forbid"));
    List<Job> old = new ArrayList<>(done.subList(0, Math.max(0, done.size() - spec.history())));
    old.addAll(starts && spec.concurrency().equals("Replace") ? active : List.of());
    if (starts) {
      ObjectMeta name =
          new ObjectMetaBuilder()
              .withName(cron.getMetadata().getName() + "-" + due.getEpochSecond())
              .withNamespace(cron.getMetadata().getNamespace())
              .build();
      old.removeIf(job -> job.getMetadata().getName().equals(name.getName()));
      Job job = new JobBuilder().withMetadata(name).withSpec(spec.job()).build();
      job.addOwnerReference(cron);
      context.resourceOperations().serverSideApply(job);
    }
    old.forEach(job -> context.getClient().resource(job).delete());
    cron.setStatus(new Status(starts ? due : last));
    return UpdateControl.patchStatus(cron)
        .rescheduleAfter(times.timeToNextExecution(now).orElseThrow());
  }

  private static boolean isFinished(Job job) {
    return job.getStatus().getConditions().stream()
        .anyMatch(
            each -> each.getStatus().equals("True") && each.getType().matches("Complete|Failed"));
  }
}
