package cli.openbao;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import openbao.client.BaoClient;
import openbao.client.BaoException;
import openbao.files.HostProfile;
import openbao.files.ServerConfig;
import openbao.files.ServerFiles;
import openbao.files.ServerLog;
import openbao.files.ServerRecord;
import openbao.snapshot.Envelope;
import openbao.snapshot.SnapshotArchive;
import openbao.snapshot.SnapshotStore;
import openbao.spec.ServerSpec;
import openbao.sync.Unsealer;
import org.jspecify.annotations.Nullable;
import plane.Server;
import replicas.ReplicaLeases;
import settings.Settings;
import settings.text.Names;
import util.PrivateFiles;
import util.Unis;

/**
 * Turns a snapshot into a server's directory, and leaves that for the operator to put in place.
 * Raft takes a snapshot only through a running server, so one is started for the purpose, on
 * loopback.
 */
public record Restore(HostServers host) {
  private static final Duration PATIENCE = Duration.ofMinutes(30);

  /**
   * Returns what was done, in a sentence.
   *
   * @param source a snapshot, or a folder of them, of which the newest is taken
   * @param key null for an archive that is not encrypted
   * @param workspace null for the path that the snapshot was taken at
   */
  public String run(Path source, @Nullable Path key, @Nullable String workspace, boolean replace)
      throws IOException, InterruptedException {
    if (host.settings.openbao().executable() == null) {
      throw new IllegalArgumentException(
          "the config has no openbao.executable; give the operator's --config");
    }
    Path state = PrivateFiles.directory(host.settings.stateDirectory());
    Path work = Files.createTempDirectory(state, ".restoring");
    try {
      Path unpacked = work.resolve("unpacked");
      SnapshotArchive.Manifest manifest =
          SnapshotArchive.unpack(archiveOf(source, key, work), unpacked);
      ServerFiles files = new ServerFiles(unpacked, host.worker);
      ServerRecord record = files.record().at(requireNonNullElse(workspace, files.record().path()));
      Path target = targetFor(record.path(), manifest.server(), replace);
      if (files.has(SnapshotArchive.RAFT)) {
        HostProfile profile = profileFor(manifest, record.path());
        profile.release().checkOpens(record.release(), host.settings.openbao().forceVersion());
        load(
            files,
            new ServerFiles(work.resolve("scratch").resolve(manifest.server()), host.worker),
            profile);
        record = record.under(profile);
      }
      files.store(record);
      String advice = files.has(SnapshotArchive.IDENTITY) ? takeIdentity(files, state) : "";
      PrivateFiles.delete(target);
      Path folder = PrivateFiles.directory(requireNonNull(target.getParent()));
      Files.move(unpacked, target);
      PrivateFiles.sync(folder);
      return "The server %s of %s is restored as of %s. The operator puts it in service once it sees an OpenBaoServer of that name there.%s"
          .formatted(manifest.server(), record.path(), manifest.takenAt(), advice);
    } finally {
      PrivateFiles.delete(work);
    }
  }

  /**
   * With the old identity, a new host takes the place of the one that is lost. A directory that has
   * its own keeps it, since the cluster may name it already; this then returns what is left to do.
   */
  private String takeIdentity(ServerFiles files, Path state) throws IOException {
    Path saved = files.resolve(SnapshotArchive.IDENTITY);
    Path present = state.resolve(SnapshotArchive.IDENTITY);
    if (Files.notExists(present)) {
      Files.move(saved, present);
      return "";
    }
    boolean same = Files.mismatch(saved, present) < 0;
    Files.delete(saved);
    return same
        ? ""
        : " The snapshot is from another state directory. If that one is lost and the operator here"
            + " runs no host-bound controllers, run: kubectl -n %s delete lease %s"
                .formatted(host.settings.homeNamespace(), ReplicaLeases.HOST);
  }

  private static Path archiveOf(Path source, @Nullable Path key, Path work) throws IOException {
    List<Path> found =
        Files.isDirectory(source) ? SnapshotStore.snapshotsIn(source) : List.of(source);
    if (found.isEmpty() || Files.notExists(source)) {
      throw new IllegalArgumentException(
          source + " is neither a snapshot nor the folder of one server's");
    }
    Path newest = found.get(found.size() - 1);
    if (newest.toString().endsWith(".zip")) {
      return newest;
    } else if (key == null) {
      throw new IllegalArgumentException(
          newest + " is encrypted; give the recipient's private --key");
    }
    Envelope.decrypt(newest, key, work.resolve("snapshot.zip"));
    return work.resolve("snapshot.zip");
  }

  private Path targetFor(String path, String server, boolean replace) throws IOException {
    if (!Names.isPath(path) || !Names.isDnsLabel(server)) {
      throw new IOException("the snapshot names no workspace and server");
    }
    for (ServerFiles present : host.homes.all()) {
      if (!replace
          && HostServers.pathOf(present).equals(path)
          && present.name().equals(server)
          && present.has(ServerFiles.KEYS)) {
        throw new IllegalArgumentException(
            "that server has data in "
                + present.directory()
                + "; with --replace, that is set aside");
      }
    }
    return host.homes.restoreFor(path, server);
  }

  /** Storage from before the operator had a seal is loaded without one, and migrates later. */
  private HostProfile profileFor(SnapshotArchive.Manifest manifest, String path)
      throws IOException, InterruptedException {
    if (manifest.automaticSeal() && host.settings.openbao().sealConfig() == null) {
      throw new IllegalArgumentException("the snapshot needs its seal; set openbao.sealConfig");
    }
    Settings settings =
        manifest.automaticSeal() ? host.settings : host.settings.with("openbao.sealConfig", "");
    return new HostProfile.Source(settings.with("openbao.initTimeout", PATIENCE).openbao())
        .read(path);
  }

  /** Loads Raft's snapshot into a scratch server, proves that it opens, and takes that storage. */
  private void load(ServerFiles files, ServerFiles scratch, HostProfile profile)
      throws IOException {
    ServerSpec spec = ServerSpec.plain(requireNonNull(profile.settings().executable()));
    ServerConfig.ListenPorts ports =
        new ServerConfig.ListenPorts(Server.freePort(), Server.freePort());
    ServerConfig config = ServerConfig.prepare(scratch, spec, profile, ports, false, Instant.now());
    List<String> command = new ArrayList<>(List.of(spec.executable().toString()));
    command.addAll(requireNonNull(config.process().argv()));
    ServerLog log = ServerLog.of(scratch, spec);
    try (BaoClient client = new BaoClient(host.vertx, config.endpoint(), profile.settings());
        Server server = Server.start(command, log.file(), scratch.directory())) {
      server.awaitReady(() -> works(client.sealStatus()));
      boolean automatic = client.sealStatus().await().indefinitely().automatic();
      Unsealer fresh = new Unsealer(scratch);
      fresh.init(client, spec, automatic, Unsealer.KeyState.NONE).await().indefinitely();
      Unis.when(!automatic, () -> fresh.unseal(client, false)).await().indefinitely();
      server.awaitReady(() -> works(client.checkActive()));
      String root = scratch.read(Unsealer.ROOT_TOKEN);
      client
          .upload("sys/storage/raft/snapshot-force", root, files.resolve(SnapshotArchive.RAFT))
          .await()
          .indefinitely();
      // The server answers before it has loaded the snapshot, and takes its own token until then.
      server.awaitReady(
          () -> !works(client.send(HttpMethod.GET, "auth/token/lookup-self", root, null)));
      server.awaitReady(() -> opens(client, files));
    } catch (IllegalStateException | BaoException e) {
      throw new IOException(
          "the server that was to load the snapshot failed: "
              + e.getMessage()
              + " "
              + log.lastError(0),
          e);
    }
    Files.move(scratch.resolve(ServerFiles.DATA), files.resolve(ServerFiles.DATA));
    Files.delete(files.resolve(SnapshotArchive.RAFT));
  }

  /** Whether the server is active, on the restored keys. Keys that do not fit fail it. */
  private static boolean opens(BaoClient client, ServerFiles files) {
    return works(
        client
            .sealStatus()
            .call(seal -> Unis.when(seal.sealed(), () -> new Unsealer(files).unseal(client, false)))
            .call(client::checkActive));
  }

  private static boolean works(Uni<?> request) {
    return request
        .replaceWith(true)
        .onFailure(BaoException.class)
        .recoverWithItem(false)
        .await()
        .indefinitely();
  }
}
