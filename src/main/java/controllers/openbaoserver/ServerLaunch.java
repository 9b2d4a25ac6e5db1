package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;

import api.Condition;
import host.StatusException;
import host.process.ProcessName;
import host.process.ProcessState;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Set;
import kube.Key;
import openbao.files.Authority;
import openbao.files.HostProfile;
import openbao.files.Procedure;
import openbao.files.ServerConfig;
import openbao.files.ServerFiles;
import openbao.files.ServerLog;
import openbao.files.ServerRecord;
import openbao.snapshot.SnapshotArchive;
import openbao.spec.ServerSpec;
import org.jspecify.annotations.Nullable;
import util.PrivateFiles;
import util.Unis;

/**
 * Puts one server's ports and files in place. A change of the operator's binary or settings reaches
 * a running server only in its turn, and until then the server goes on as it was started.
 */
final class ServerLaunch {
  static final String WAITING = "RolloutPending";

  /** How the last run left a server. */
  enum Standing {
    UNKNOWN,
    SERVING,
    /** A restart costs such a server nothing, and its turn might never end. */
    FAILING
  }

  /**
   * The config to run under.
   *
   * @param behind why that is not the one that the operator's config asks for, or null
   */
  record Prepared(ServerConfig config, @Nullable StatusException behind) {}

  private final HostShare host;
  private final Key key;
  private final ServerFiles files;
  private final ProcessName process;
  private ServerConfig.@Nullable ListenPorts ports;

  ServerLaunch(HostShare host, Key key, ServerFiles files) {
    this.host = host;
    this.key = key;
    this.files = files;
    process = new ChildProcess(host, key).process();
  }

  Uni<Prepared> prepare(ServerSpec spec, Standing standing, Instant now) {
    String path = requireNonNull(files.journal().occupant()).path();
    boolean bootstrapped = files.journal().bootstrapped();
    return lease(path, spec)
        .chain(() -> host.supervisor.state(process))
        .chain(
            state ->
                files
                    .io(() -> profile(path, spec))
                    .call(
                        profile ->
                            Unis.when(
                                !profile.digest().equals(files.record().profile()),
                                () -> adopt(profile, state, standing, now)))
                    .chain(profile -> files.io(() -> write(spec, profile, bootstrapped, now)))
                    .onFailure(failure -> state.alive() && mayWait(failure))
                    .recoverWithUni(why -> goOn(spec, (StatusException) why)));
  }

  /**
   * Ports that were granted stay the server's, so a ledger that cannot be reached stops nothing.
   */
  private Uni<?> lease(String path, ServerSpec spec) {
    return new ServerPorts(path, key.name())
        .lease(host.wiring.leases(), spec.port())
        .invoke(granted -> ports = granted)
        .onFailure(failure -> ports != null)
        .recoverWithNull()
        .onFailure()
        .transform(e -> new ServerDriver.NotYetException("waiting for a port: " + e.getMessage()));
  }

  /** Reads the profile, and makes sure of the record. This blocks. */
  private HostProfile profile(String path, ServerSpec spec)
      throws IOException, InterruptedException {
    HostProfile profile = host.profiles.read(path);
    if (files.findRecord().isEmpty()) {
      files.store(ServerRecord.create(files, path, profile, ServerLog.of(files, spec).file()));
    } else if (!files.record().path().equals(path)) {
      files.store(files.record().at(path));
    }
    return profile;
  }

  private Uni<Void> adopt(HostProfile profile, ProcessState state, Standing standing, Instant now) {
    return files
        .io(() -> files.has(ServerFiles.KEYS))
        .chain(
            hasData -> {
              if (hasData) {
                profile
                    .release()
                    .checkOpens(files.record().release(), host.settings.forceVersion());
              }
              if (state.alive()
                  && standing != Standing.FAILING
                  && (standing == Standing.UNKNOWN
                      || !host.rollout.enter(key, profile.digest(), now))) {
                throw new StatusException(
                    WAITING, "it restarts in its turn, for the operator's new binary or settings");
              }
              // Until a change has worked, the archive from before it is the last that is known
              // good.
              boolean archives =
                  hasData
                      && files.record().settled()
                      && !files.record().binary().equals(profile.binary());
              return host.supervisor
                  .stop(process)
                  .call(() -> Unis.when(archives, () -> files.io(() -> archive(now))))
                  .chain(() -> files.save(files.record().under(profile)));
            });
  }

  private Path archive(Instant now) throws IOException {
    return SnapshotArchive.write(
        files.resolve(ServerFiles.BEFORE_UPGRADE),
        files,
        new SnapshotArchive.Manifest(files.name(), Condition.timestamp(now), false),
        files.resolve(ServerFiles.DATA));
  }

  /** A new CA locks Tenure's login out, so the way back in is asked for first. This blocks. */
  private Prepared write(ServerSpec spec, HostProfile profile, boolean bootstrapped, Instant now)
      throws IOException {
    if (files.has(Procedure.ROTATE_CA.file())) {
      files.request(Procedure.RECOVER);
      Authority.replace(files, now);
      PrivateFiles.delete(files.resolve(Procedure.ROTATE_CA.file()));
    }
    return new Prepared(
        ServerConfig.prepare(files, spec, profile, requireNonNull(ports), bootstrapped, now), null);
  }

  private boolean mayWait(Throwable failure) {
    return failure instanceof StatusException why
        && files.findRecord().isPresent()
        && Set.of(WAITING, StatusException.BINARY_REFUSED, StatusException.IO_ERROR)
            .contains(why.reason());
  }

  private Uni<Prepared> goOn(ServerSpec spec, StatusException why) {
    return host.supervisor
        .permit(process)
        .map(permit -> permit.orElseThrow(() -> why))
        .chain(
            permit ->
                files.io(
                    () ->
                        new Prepared(
                            ServerConfig.running(files, spec, requireNonNull(ports), permit),
                            why)));
  }
}
