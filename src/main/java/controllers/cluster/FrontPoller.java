package controllers.cluster;

import static java.util.Objects.requireNonNull;

import host.front.FrontClient;
import host.front.FrontException;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the front, once for all Clusters, and says when the reading has changed. */
final class FrontPoller {
  private static final Logger LOG = LoggerFactory.getLogger(FrontPoller.class);

  private final FrontClient client;
  private final Consumer<FrontReading> onChange;
  private FrontReading last = FrontReading.NOT_SERVED;
  private Future<?> polling = Future.succeededFuture();

  FrontPoller(FrontClient client, Consumer<FrontReading> onChange) {
    this.client = client;
    this.onChange = onChange;
  }

  /** Polls until the calling verticle ends. The result is that of the first poll: a success. */
  Future<?> start(Vertx vertx, Duration interval) {
    vertx.setPeriodic(interval.toMillis(), id -> poll());
    return poll();
  }

  private Future<?> poll() {
    if (polling.isComplete()) {
      polling =
          client
              .status()
              .compose(
                  front -> client.reaches(front.backend()).map(up -> FrontReading.of(front, up)))
              .andThen(this::record)
              .otherwiseEmpty();
    }
    return polling;
  }

  private void record(@Nullable FrontReading read, @Nullable Throwable failure) {
    FrontReading next =
        read != null ? read : last.failed(((FrontException) requireNonNull(failure)).fault());
    if (!Objects.equals(next.problem(), last.problem())) {
      if (next.problem() == null) {
        LOG.info("The front at {} is ready", next.address());
      } else {
        LOG.warn(
            "The front is not ready: {}", failure == null ? next.problem() : failure.getMessage());
      }
    }
    if (!next.equals(last)) {
      last = next;
      onChange.accept(next);
    }
  }
}
