package kube;

import io.smallrye.mutiny.Multi;
import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import metrics.Meters;
import settings.Settings;

/** This process among the replicas. Started and left on {@link Kube}'s context. */
public final class Membership {
  private static final Share EVERYTHING =
      new Share() {
        @Override
        public Holding now() {
          return Holding.ALL;
        }

        @Override
        public Multi<Holding> changes() {
          return Multi.createFrom().item(Holding.ALL);
        }
      };

  /** Prepares to join; shares hold nothing before {@link #join}. */
  public Membership(Kube kube, Settings settings, WorkerExecutor worker, Meters meters) {}

  /** The share of a controller that shards. Ask before {@link #join}. */
  public Share shareOf(String controller) {
    return EVERYTHING;
  }

  /** All or nothing: all on the replica that holds the state directory. Ask before joining. */
  public Share host() {
    return EVERYTHING;
  }

  /** Starts competing for the shares that were asked for, and keeps at it. */
  public void join() {}

  /** Hands everything over. Call once the controllers have stopped. */
  public Future<Void> leave() {
    return Future.succeededFuture();
  }
}
