package web;

import alloc.LeaseKind;
import alloc.pages.Holding;
import alloc.policy.PoolReport;
import alloc.values.Extent;
import bus.transport.Bus;
import bus.transport.Holdings;
import bus.transport.Pools;
import io.vertx.core.CompositeFuture;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import kube.client.Failures;
import replicas.Member;
import util.Contexts;

/** Reads the pools from the allocator, at most once a second however many people look. */
final class Ledgers {
  private static final int ALLOCATOR_SECONDS = 10;
  private static final long SHARED_MILLIS = 1000;

  /**
   * The pools of one kind.
   *
   * @param problem why they are not loaded; empty if they are
   * @param past the ended holdings of the value in question, if they were asked for
   */
  record Ledger(LeaseKind kind, String problem, List<PoolReport> pools, List<Holding> past) {
    Ledger(LeaseKind kind, String problem, List<PoolReport> pools) {
      this(kind, problem, pools, List.of());
    }

    boolean isLoaded() {
      return !pools.isEmpty();
    }

    /** The problem of each kind that has one, by its noun. */
    static Map<String, String> problems(List<Ledger> ledgers) {
      return ledgers.stream()
          .filter(ledger -> !ledger.problem.isEmpty())
          .collect(Collectors.toMap(ledger -> ledger.kind.noun(), Ledger::problem));
    }

    static boolean isServedBy(Member replica, LeaseKind kind) {
      return kind == LeaseKind.PORT ? replica.host() : replica.shares().containsKey("subnetlease");
    }

    /** Why no replica has shown a kind's pools; empty if that is because none serves the kind. */
    static <T> Optional<String> whyNotLoaded(
        LeaseKind kind, List<Heard<T>> all, Function<T, Map<String, String>> problems) {
      return Heard.answers(all)
          .map(answer -> problems.apply(answer).get(kind.noun()))
          .filter(Objects::nonNull)
          .findFirst()
          .or(
              () ->
                  all.stream()
                      .filter(each -> each.answer() == null && isServedBy(each.replica(), kind))
                      .map(each -> "the replica on " + each.replica().place() + " gives no answer")
                      .findFirst());
    }
  }

  private final Vertx vertx;
  private final Bus bus;
  private final Map<LeaseKind, Future<Ledger>> recent = new EnumMap<>(LeaseKind.class);

  Ledgers(Vertx vertx, Bus bus) {
    this.vertx = vertx;
    this.bus = bus;
  }

  /** What a question needs of the ledgers. It does not fail: each says its own problem. */
  Future<List<Ledger>> of(Question question) {
    return Future.all(
            question.ledgers().stream()
                .map(kind -> of(kind).compose(ledger -> withPast(ledger, question)))
                .toList())
        .map(CompositeFuture::list);
  }

  private Future<Ledger> withPast(Ledger ledger, Question question) {
    if (question.route() != Question.Route.PAST || !ledger.isLoaded()) {
      return Future.succeededFuture(ledger);
    }
    Extent value = Extent.typed(ledger.kind(), question.get("q")).orElseThrow();
    return Contexts.future(new Holdings(bus).of(value.enclosing()))
        .timeout(ALLOCATOR_SECONDS, TimeUnit.SECONDS)
        .map(
            all ->
                all.stream()
                    .filter(each -> each.until() != null && Extent.of(each.value()).overlaps(value))
                    .toList())
        .map(past -> new Ledger(ledger.kind(), "", ledger.pools(), past))
        .otherwise(failure -> new Ledger(ledger.kind(), Failures.advice(failure), List.of()));
  }

  private Future<Ledger> of(LeaseKind kind) {
    return recent.computeIfAbsent(
        kind,
        any ->
            Contexts.future(new Pools(bus).of(kind))
                .timeout(ALLOCATOR_SECONDS, TimeUnit.SECONDS)
                .map(reply -> new Ledger(kind, reply.problem(), reply.pools()))
                .otherwise(new Ledger(kind, "the allocator did not answer", List.of()))
                .andThen(read -> vertx.setTimer(SHARED_MILLIS, id -> recent.remove(kind))));
  }
}
