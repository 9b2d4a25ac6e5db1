package web;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import metrics.AddressMeters.Flow;
import metrics.ControllerMeters;
import metrics.ControllerMeters.Load;
import metrics.Meters;
import metrics.history.Trend.Work;
import replicas.Member;

/**
 * All that the page shows but the pools and the search, for one replica or for all. Its size does
 * not depend on the number of tenants.
 *
 * @param at the time on the replica that was asked, against which the page reckons ages
 * @param replicas that one first
 * @param hostMissing whether no replica runs the host-bound controllers, although one did
 * @param moreAddresses how many quieter addresses of the application are left out
 * @param waitingLeases by pool, such as {@code subnet/default}
 */
record Overview(
    Instant at,
    List<Replica> replicas,
    boolean hostMissing,
    Troubles troubles,
    Map<String, Integer> waitingLeases,
    List<Flow> addresses,
    int moreAddresses,
    List<Load> controllers,
    List<Work> busiest) {
  private static final int BUSIEST = 8;

  /** A workspace may be busy on several replicas, so each tells of more than are shown. */
  private static final int BUSIEST_OF_EACH = 50;

  static final int APPLICATION_ADDRESSES = 30;

  /**
   * One replica.
   *
   * @param silent why it gave no answer; empty if it did
   * @param notReady the problem of each readiness check that fails
   * @param wholeBus whether it counts the application's addresses
   */
  record Replica(
      Member member,
      String silent,
      Map<String, String> notReady,
      double loopLagSeconds,
      boolean wholeBus) {}

  /**
   * Joins the replicas' overviews, and keeps each one's troubles for the time that it is silent.
   */
  static final class Memory {
    private record Last(Question question, Troubles troubles) {}

    private final Map<String, Last> byReplica = new HashMap<>();

    /** With the parameter {@code replica}, the figures are that one's alone. */
    Overview join(Question question, List<Heard<Overview>> all) {
      Set<String> names =
          all.stream().map(each -> each.replica().name()).collect(Collectors.toSet());
      byReplica.keySet().retainAll(names);
      String only = question.get("replica");
      List<Replica> replicas = new ArrayList<>();
      List<Overview> shown = new ArrayList<>();
      Troubles troubles = new Troubles(0, 0, 0, 0, Map.of(), List.of());
      for (Heard<Overview> each : all) {
        String name = each.replica().name();
        boolean wanted = only.isEmpty() || only.equals(name);
        Overview answer = each.answer();
        Last last = byReplica.get(name);
        if (answer != null) {
          replicas.addAll(answer.replicas);
          byReplica.put(name, new Last(question, answer.troubles));
          if (wanted) {
            shown.add(answer);
            troubles = troubles.plus(answer.troubles);
          }
        } else {
          replicas.add(new Replica(each.replica(), each.problem(), Map.of(), 0, false));
          if (wanted && last != null && last.question().equals(question)) {
            troubles = troubles.plus(last.troubles().asLastKnown());
          }
        }
      }
      replicas.subList(1, replicas.size()).sort(Comparator.comparing(each -> each.member().name()));
      return of(replicas, troubles, shown, Heard.answers(all).toList());
    }
  }

  static Overview of(
      Question question,
      Member self,
      boolean hostMissing,
      Map<String, String> notReady,
      Meters meters,
      Remembered remembered) {
    List<Flow> flows = meters.traffic();
    List<Flow> listed = listed(flows);
    return new Overview(
        Instant.now(),
        List.of(
            new Replica(self, "", notReady, meters.loopLagSeconds(), meters.observesApplication())),
        hostMissing,
        Troubles.of(question, remembered),
        meters.waitingLeases(),
        listed,
        flows.size() - listed.size(),
        meters.controllers().stream().map(ControllerMeters::load).toList(),
        busiest(
            meters.controllers().stream().flatMap(each -> each.work().stream()), BUSIEST_OF_EACH));
  }

  private static Overview of(
      List<Replica> replicas, Troubles troubles, List<Overview> shown, List<Overview> all) {
    Map<String, Integer> waiting = new TreeMap<>();
    all.forEach(
        each -> each.waitingLeases.forEach((pool, n) -> waiting.merge(pool, n, Integer::sum)));
    List<Flow> flows =
        summed(shown.stream().flatMap(each -> each.addresses.stream()), Flow::address, Flow::plus);
    List<Flow> listed = listed(flows);
    return new Overview(
        Instant.now(),
        replicas,
        all.get(0).hostMissing,
        troubles,
        waiting,
        listed,
        flows.size()
            - listed.size()
            + shown.stream().mapToInt(Overview::moreAddresses).max().orElse(0),
        summed(shown.stream().flatMap(each -> each.controllers.stream()), Load::name, Load::plus),
        busiest(shown.stream().flatMap(each -> each.busiest.stream()), BUSIEST));
  }

  /** All of Tenure's addresses, and those of the application's that fail, queue or carry most. */
  private static List<Flow> listed(List<Flow> flows) {
    Stream<Flow> application =
        flows.stream()
            .filter(flow -> !flow.own())
            .sorted(
                Comparator.comparing((Flow flow) -> flow.failures() + flow.backlog() > 0)
                    .thenComparingLong(Flow::messages)
                    .reversed()
                    .thenComparing(Flow::address))
            .limit(APPLICATION_ADDRESSES);
    return Stream.concat(application, flows.stream().filter(Flow::own))
        .sorted(Comparator.comparing(Flow::own).thenComparing(Flow::address))
        .toList();
  }

  private static List<Work> busiest(Stream<Work> work, int limit) {
    return summed(work, Work::workspace, Work::plus).stream()
        .sorted(Comparator.comparingLong(Work::runs).reversed())
        .limit(limit)
        .toList();
  }

  /** One of each name, in the order of the names. */
  private static <T> List<T> summed(
      Stream<T> all, Function<T, String> name, BinaryOperator<T> plus) {
    return List.copyOf(
        all.collect(Collectors.toMap(name, each -> each, plus, TreeMap::new)).values());
  }
}
