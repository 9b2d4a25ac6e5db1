package web;

import io.fabric8.kubernetes.api.Pluralize;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import metrics.ControllerMeters;
import metrics.ControllerMeters.Load;
import metrics.Meters;
import metrics.history.Health;
import metrics.history.PastRun;
import metrics.history.RunReport;
import org.jspecify.annotations.Nullable;

/**
 * Why an object is in its state, as one controller sees it.
 *
 * @param queued how many of the controller's keys wait for a run now
 * @param runs newest first
 */
public record Explanation(
    String controller,
    String kind,
    String workspace,
    String name,
    Health.State state,
    String reason,
    int queued,
    List<Run> runs) {

  /**
   * One run.
   *
   * @param cause the watch, signal, timer or retry that woke it
   * @param nextAt when it asked to run again; null for not without an event
   */
  public record Run(
      Instant endedAt,
      String cause,
      double waitedSeconds,
      double ranSeconds,
      RunReport.Result result,
      String detail,
      @Nullable Instant nextAt,
      String traceId) {

    /** Keeps a reconciler's "practically never" within what a date can hold. */
    private static final Duration FAR = Duration.ofDays(36_500);

    static Run of(PastRun past) {
      RunReport report = past.report();
      Instant ended = Instant.ofEpochMilli(past.endedAt());
      return new Run(
          ended,
          report.cause(),
          report.waitedNanos() / 1e9,
          report.ranNanos() / 1e9,
          report.result(),
          report.health().reason(),
          report.next() == null ? null : ended.plus(Collections.min(List.of(report.next(), FAR))),
          report.traceId());
    }
  }

  /**
   * What each controller of a kind remembers of an object.
   *
   * @param kind in any case, singular or plural; or a controller's name
   * @param workspace its path or identity
   * @param name with or without {@code namespace/} before it
   */
  static List<Explanation> of(Meters meters, String kind, String workspace, String name) {
    List<Explanation> found = new ArrayList<>();
    Set<String> kinds = new TreeSet<>();
    boolean known = false;
    for (ControllerMeters controller : meters.controllers()) {
      Load load = controller.load();
      kinds.add(load.kind());
      if (isCalled(load, kind)) {
        known = true;
        controller.lastRuns().stream()
            .filter(last -> isOf(last.report(), workspace, name))
            .forEach(last -> found.add(of(load, last)));
      }
    }
    if (!known) {
      throw new IllegalArgumentException(
          "no controller on this replica reconciles " + kind + "; it has " + kinds);
    }
    return found;
  }

  private static Explanation of(Load load, PastRun last) {
    return new Explanation(
        load.name(),
        load.kind(),
        last.report().place(),
        last.report().qualifiedName(),
        last.report().health().state(),
        last.report().health().reason(),
        load.queued(),
        last.andEarlier().map(Run::of).toList());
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
