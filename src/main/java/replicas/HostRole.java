package replicas;

import static java.util.Objects.requireNonNull;

import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import java.nio.file.Path;
import java.util.Optional;
import kube.client.ObjectVersion;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Whether this replica may run the host-bound controllers: it must hold the lock on its state
 * directory, and the host Lease must name that directory. Confined to {@link Kube}'s context.
 */
final class HostRole {
  private static final Logger LOG = LoggerFactory.getLogger(HostRole.class);

  private final Path directory;
  private final WorkerExecutor worker;
  private final ReplicaLeases leases;
  private Future<?> locking = Future.succeededFuture();
  private Future<?> checking = Future.succeededFuture();
  private @Nullable StateLock lock;
  private @Nullable String boundTo;
  private String obstacle = "";
  private volatile String problem = "";

  HostRole(Path directory, WorkerExecutor worker, ReplicaLeases leases) {
    this.directory = directory;
    this.worker = worker;
    this.leases = leases;
  }

  /** Why the state directory cannot be written; empty if it can. Safe from any thread. */
  String problem() {
    return problem;
  }

  /**
   * Tries for the lock, or checks that what is locked can still be written. Never fails: the
   * sharded controllers do without it.
   */
  Future<?> lock() {
    StateLock held = lock;
    if (held == null) {
      locking =
          worker
              .executeBlocking(() -> StateLock.acquire(directory), false)
              .onSuccess(got -> got.ifPresentOrElse(this::locked, this::busy))
              .onFailure(failure -> explain("the state directory cannot be used: " + failure))
              .andThen(this::checked)
              .otherwiseEmpty();
    } else if (checking.isComplete()) {
      // A disk that hangs must not keep the Lease from being renewed.
      checking = worker.executeBlocking(held::checkWritable, false).andThen(this::checked);
    }
    return locking;
  }

  private void checked(AsyncResult<?> result) {
    problem = result.succeeded() ? "" : "the state directory cannot be written: " + result.cause();
  }

  /** The same for all that ever hold this very lock, and so for no two live replicas. */
  Optional<String> seat(String machine) {
    return Optional.ofNullable(lock).map(held -> held.identity() + " " + machine + held.inode());
  }

  /** Takes the host Lease as it was listed, and binds it to this directory if there is none. */
  Future<?> listed(Optional<ObjectVersion> binding, String machine) {
    if (lock == null) {
      return Future.succeededFuture();
    }
    return binding
        .map(Future::succeededFuture)
        .orElseGet(() -> bind(machine))
        .onSuccess(lease -> bound(lease.tree()))
        .otherwiseEmpty();
  }

  /** Whether nothing known so far rules this replica out. */
  boolean hopeful() {
    return lock != null && (boundTo == null || entitled());
  }

  boolean entitled() {
    return lock != null && lock.identity().equals(boundTo);
  }

  /** Says why the host-bound controllers do not run here, once for each reason. */
  private void explain(String reason) {
    if (!reason.equals(obstacle)) {
      obstacle = reason;
      LOG.warn("This replica runs no host-bound controllers: {}", reason);
    }
  }

  Future<?> unlock() {
    return Future.join(locking, checking.otherwiseEmpty())
        .compose(
            any -> {
              StateLock held = lock;
              return held == null
                  ? Future.succeededFuture()
                  : worker.executeBlocking(
                      () -> {
                        held.release();
                        return held;
                      },
                      false);
            });
  }

  private Future<ObjectVersion> bind(String machine) {
    return leases.bindHost(requireNonNull(lock).identity(), machine + ":" + directory);
  }

  private void locked(StateLock held) {
    lock = held;
  }

  private void busy() {
    explain("another operator holds the state directory " + directory);
  }

  private void bound(JsonNode lease) {
    boundTo = lease.at("/spec/holderIdentity").asString("");
    if (!entitled()) {
      explain(
          "they belong to the state directory that was made at %s, and %s is not that one. To move"
                  .formatted(ReplicaLeases.placeOf(lease), directory)
              + " them, copy it or its backup here; to start afresh, delete the Lease "
              + ReplicaLeases.HOST);
    }
  }
}
