package controllers.openbaoserver;

import controllers.Wiring;
import host.process.Supervisor;
import io.smallrye.mutiny.Uni;
import io.vertx.core.WorkerExecutor;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import openbao.files.HostProfile;
import openbao.files.ServerFiles;
import openbao.files.ServerHomes;
import org.jspecify.annotations.Nullable;
import settings.OpenBaoSettings;
import util.Contexts;
import util.Unis;

/**
 * What all servers of the host have in common, and take turns at. It is confined to the
 * controller's event loop.
 */
final class HostShare {
  /** A workspace may edit or restart its servers this many times at once, and then once a step. */
  private static final int BURST = 60;

  private static final Duration STEP = Duration.ofSeconds(2);

  final Wiring wiring;
  final OpenBaoSettings settings;
  final Supervisor supervisor;
  final ServerHomes homes;
  final HostProfile.Source profiles;
  final Rollout rollout;
  final InitRecords inits;

  /** One server's snapshot is under way at a time, which bounds the room that they take. */
  boolean saving;

  private final Map<String, Instant> paidUntil = new HashMap<>();
  private @Nullable WorkerExecutor shipper;

  HostShare(Wiring wiring) {
    this.wiring = wiring;
    settings = wiring.settings().openbao();
    supervisor = new Supervisor(wiring.bus());
    homes = new ServerHomes(wiring.settings().stateDirectory(), wiring.worker());
    profiles = new HostProfile.Source(settings);
    rollout = new Rollout(settings.rolloutBatch());
    inits = new InitRecords(wiring.kube());
  }

  /** Waits until the workspace may have the host do another round of work for an edit. */
  Uni<Void> pace(String workspace, Instant now) {
    paidUntil.values().removeIf(now::isAfter);
    Instant until = paidUntil.merge(workspace, now.plus(STEP), (last, first) -> last.plus(STEP));
    Duration wait = Duration.between(now, until).minus(STEP.multipliedBy(BURST));
    return Unis.when(wait.toMillis() > 0, () -> Contexts.delay(wiring.vertx(), wait));
  }

  /**
   * Work on the snapshots' directory has a thread of its own, since that may be a mount that hangs.
   */
  <T> Uni<T> ship(Callable<T> work) {
    if (shipper == null) {
      shipper = wiring.vertx().createSharedWorkerExecutor("tenure-snapshots", 1, 1, TimeUnit.HOURS);
    }
    return ServerFiles.io(shipper, work);
  }
}
