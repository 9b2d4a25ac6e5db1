package cli.openbao;

import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import openbao.files.DirectoryState;
import openbao.files.Journal;
import openbao.files.Procedure;
import openbao.files.ServerFiles;
import openbao.files.ServerHomes;
import openbao.files.ServerRecord;
import settings.Settings;

/** The servers of a state directory, as a command sees them. */
public final class HostServers implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(100);

  final Settings settings;
  final Vertx vertx;
  final WorkerExecutor worker;
  final ServerHomes homes;

  /**
   * It refuses any other user than the directory's owner, whose files the operator could not read.
   */
  public HostServers(Settings settings) throws IOException {
    this.settings = settings;
    Path state = settings.stateDirectory();
    if (Files.exists(state)
        && !Files.getOwner(state).equals(Files.getOwner(Path.of("/proc/self")))) {
      throw new IllegalArgumentException(
          "run this as " + Files.getOwner(state) + ", who owns " + state);
    }
    vertx = Vertx.vertx();
    worker = vertx.createSharedWorkerExecutor("tenure-files");
    homes = new ServerHomes(state, worker);
  }

  /** The workspace's path; empty for a directory that no Tenure has opened since release 0.1.0. */
  static String pathOf(ServerFiles files) {
    return files
        .findRecord()
        .map(ServerRecord::path)
        .or(() -> files.formerOccupant().map(Journal.Occupant::path))
        .orElse("");
  }

  static boolean inService(ServerFiles files) {
    return files.journal().occupant() != null;
  }

  /** For each directory: workspace, name, state, release, MiB, last snapshot, and where it is. */
  public Stream<List<String>> rows() throws IOException {
    long auditBytes = (long) settings.openbao().limits().auditMiB() << 20;
    return homes.all().stream()
        .sorted(Comparator.comparing(HostServers::pathOf).thenComparing(ServerFiles::name))
        .map(
            files ->
                List.of(
                    pathOf(files),
                    files.name(),
                    inService(files) ? "in service" : "kept",
                    files.findRecord().map(record -> record.release().toString()).orElse(""),
                    Long.toString(DirectoryState.of(files, auditBytes).bytes() >> 20),
                    files.findRecord().map(ServerRecord::savedAt).orElse(""),
                    files.directory().toString()));
  }

  /** Asks the operator for a procedure, and waits until it has been done. */
  public void request(Procedure procedure, String path, String server, Duration patience)
      throws IOException {
    if (procedure == Procedure.SNAPSHOT && settings.openbao().snapshots().directory() == null) {
      throw new IllegalArgumentException("the config has no openbao.snapshots.directory");
    }
    ServerFiles files =
        homes.all().stream()
            .filter(any -> inService(any) && pathOf(any).equals(path) && any.name().equals(server))
            .findFirst()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "%s has no server %s in service in %s; see `tenure openbao list`"
                            .formatted(path, server, settings.stateDirectory())));
    files.request(procedure);
    Instant deadline = Instant.now().plus(patience);
    // A new CA asks for a recovery before its own request goes.
    while (files.has(procedure.file())
        || (procedure == Procedure.ROTATE_CA && files.has(Procedure.RECOVER.file()))) {
      if (Instant.now().isAfter(deadline)) {
        throw new IllegalStateException(
            "the operator has not done it yet, and the server's status says why; it keeps trying while "
                + files.resolve(procedure.file())
                + " exists");
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
  }

  @Override
  public void close() {
    vertx.close().await();
  }
}
