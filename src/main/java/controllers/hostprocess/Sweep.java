package controllers.hostprocess;

import host.process.Orders;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import kube.ApiException;
import kube.Backoff;
import kube.Kube;
import runtime.Loop;

/** Removes the processes of objects whose deletion no watch reported. */
final class Sweep {
  private static final Duration INTERVAL = Duration.ofMinutes(10);
  private static final Backoff RETRIES = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1));

  private final Loop loop;
  private final Orders orders;
  private final Kube kube;

  Sweep(Loop loop, Orders orders, Kube kube) {
    this.loop = loop;
    this.orders = orders;
    this.kube = kube;
  }

  /** Sweeps now, and then for as long as the controller runs. */
  void repeat(int attempt) {
    // Records are read before the list, so an object made in between is in neither.
    orders
        .uids()
        .chain(recorded -> recorded.isEmpty() ? Uni.createFrom().item(true) : removeGone(recorded))
        .onFailure()
        .invoke(failure -> kube.report("the HostProcess sweep: " + ApiException.advice(failure)))
        .onFailure()
        .recoverWithItem(false)
        .subscribe()
        .with(
            complete -> {
              Duration delay = complete ? INTERVAL : RETRIES.delay(attempt);
              loop.vertx().setTimer(delay.toMillis(), id -> repeat(complete ? 1 : attempt + 1));
            });
  }

  /** Answers whether there was a complete list to judge by. */
  private Uni<Boolean> removeGone(Set<String> recorded) {
    return loop.liveUids()
        .call(
            live ->
                Multi.createFrom()
                    .iterable(recorded)
                    .filter(uid -> live.isPresent() && !live.get().contains(uid))
                    .onItem()
                    .transformToUniAndConcatenate(orders::remove)
                    .collect()
                    .last())
        .map(Optional::isPresent);
  }
}
