package web;

import io.fabric8.kubernetes.api.Pluralize;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import metrics.ControllerMeters;
import metrics.ControllerMeters.Load;
import metrics.history.Health;
import metrics.history.PastRun;
import metrics.history.RunReport;
import org.jspecify.annotations.Nullable;
import replicas.Member;

/**
 * Why an object is in its state, as one controller sees it.
 *
 * @param reason empty if there is nothing to say
 * @param replica the place of the replica that ran it
 * @param lastKnown whether that replica has since lost the workspace
 * @param queued how many of the controller's keys wait for a run there now
 * @param runs newest first
 */
public record Explanation(
    String controller,
    String kind,
    String workspace,
    String name,
    Health.State state,
    String reason,
    String replica,
    boolean lastKnown,
    int queued,
    List<Run> runs) {
  /**
   * One run.
   *
   * @param cause the watch, signal, timer or retry that woke it
   * @param state how it left the object, for the reason in {@code detail}
   * @param nextAt when it asked to run again; null for not without an event
   * @param traceId empty if it was not traced
   */
  public record Run(
      Instant endedAt,
      String cause,
      double waitedSeconds,
      double ranSeconds,
      RunReport.Result result,
      Health.State state,
      String detail,
      @Nullable Instant nextAt,
      String traceId) {
    static Run of(PastRun past) {
      RunReport report = past.report();
      return new Run(
          Instant.ofEpochMilli(past.endedAt()),
          report.cause(),
          report.waitedNanos() / 1e9,
          report.ranNanos() / 1e9,
          report.result(),
          report.health().state(),
          report.health().reason(),
          past.nextAt(),
          report.traceId());
    }
  }

  /**
   * One replica's answer.
   *
   * @param kinds those that it reconciles
   * @param known whether the kind that was asked for is among them
   */
  record Found(List<String> kinds, boolean known, List<Explanation> objects) {}

  /**
   * What each controller of a kind remembers of an object. The kind is in any case, singular or
   * plural, or a controller's name. The workspace is a path or an identity. The name may have
   * {@code namespace/} before it.
   */
  static Found find(Question question, Member self, Remembered remembered) {
    String workspace = question.get("workspace");
    String name = question.get("name");
    String kind = question.get("kind");
    List<Load> loads =
        remembered.meters().controllers().stream().map(ControllerMeters::load).toList();
    return new Found(
        loads.stream().map(Load::kind).toList(),
        loads.stream().anyMatch(load -> isCalled(load, kind)),
        remembered
            .all()
            .filter(
                each -> isOf(each.report(), workspace, name) && isCalled(each.controller(), kind))
            .map(each -> of(each, self))
            .toList());
  }

  /** Where two replicas remember an object, it is the one that ran it last that knows. */
  static List<Explanation> join(Question question, List<Heard<Found>> all) {
    Map<List<String>, Explanation> newest = new LinkedHashMap<>();
    Comparator<Explanation> byLastRun = Comparator.comparing(each -> each.runs.get(0).endedAt());
    Heard.answers(all)
        .flatMap(found -> found.objects().stream())
        .forEach(
            each ->
                newest.merge(
                    List.of(each.controller, each.name), each, BinaryOperator.maxBy(byLastRun)));
    if (!newest.isEmpty()) {
      return List.copyOf(newest.values());
    }
    String object = question.get("name") + " in " + question.get("workspace");
    List<String> silent = Heard.silent(all);
    if (!silent.isEmpty()) {
      throw new HttpFailure(
          503, "not known: a replica that may serve " + object + " gives no answer, on " + silent);
    } else if (Heard.answers(all).noneMatch(Found::known)) {
      throw new IllegalArgumentException(
          "no controller reconciles %s; there are %s"
              .formatted(
                  question.get("kind"),
                  Heard.answers(all)
                      .flatMap(found -> found.kinds().stream())
                      .distinct()
                      .sorted()
                      .toList()));
    }
    throw new HttpFailure(
        404,
        ("there is no run of %s to show: check the workspace's path and the name; or it is still"
                + " queued, or it settled long ago")
            .formatted(object));
  }

  private static Explanation of(Remembered.Known object, Member self) {
    return new Explanation(
        object.controller().name(),
        object.controller().kind(),
        object.report().place(),
        object.report().qualifiedName(),
        object.health().state(),
        object.health().reason(),
        self.place(),
        object.lastKnown(),
        object.controller().queued(),
        object.last().andEarlier().map(Run::of).toList());
  }

  private static boolean isCalled(Load load, String asked) {
    String kind = load.kind().toLowerCase(Locale.ROOT);
    return Stream.of(kind, Pluralize.toPlural(kind), load.name()).anyMatch(asked::equalsIgnoreCase);
  }

  private static boolean isOf(RunReport report, String workspace, String name) {
    return (workspace.equals(report.place()) || workspace.equals(report.workspace()))
        && (name.equals(report.name()) || name.equals(report.qualifiedName()));
  }
}
