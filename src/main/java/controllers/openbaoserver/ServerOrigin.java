package controllers.openbaoserver;

import api.Exported;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import api.Resource;
import host.StatusException;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Function;
import kube.Key;
import kube.Kind;
import kube.Workspace;
import kube.workspaces.Kube;
import openbao.files.ServerFiles;
import openbao.snapshot.SnapshotStore;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.PrivateFiles;
import util.Unis;
import util.Urls;

/**
 * Ties a server's object to its data, through restores of either. It finds the directory that an
 * object is to open, and never lets one that had data start without it.
 */
record ServerOrigin(HostShare host, Servers servers) {
  /**
   * The annotation that holds the {@link ServerRecord#key}. Backup tools keep it, unlike a status.
   */
  static final String KEY = Resource.GROUP + "/restore-key";

  /** How long guests keep their certificates for grants that a restore has yet to bring back. */
  private static final Duration GRANTS_AWAITED = Duration.ofHours(1);

  static StatusException dataLost() {
    return new StatusException(
        StatusException.DATA_LOST,
        "this server was initialised, but the host has none of its data; an administrator can"
            + " restore it with `tenure openbao restore`");
  }

  /** Fails if anything shows that the object's server was initialised before. */
  static Uni<Void> checkNew(HostShare host, OpenBaoServer object, ServerFiles files) {
    OpenBaoStatus status = object.status();
    boolean shown =
        keyOf(object) != null
            || files.journal().unseal().unsealedAt() != null
            // An init that was cut short shows too, but leaves its files.
            || (status != null
                && Boolean.TRUE.equals(status.initialized())
                && files.findRecord().isEmpty());
    return (shown ? Uni.createFrom().item(true) : host.inits.has(files))
        .chain(once -> once ? Uni.createFrom().failure(dataLost()) : Unis.done());
  }

  /** Puts the directory in place that an object which is not in service is to open. */
  Uni<Void> settle(OpenBaoServer object, Workspace workspace, String home, Instant now) {
    return host.homes
        .open(home, object.name())
        .chain(
            own ->
                own.io(own::isBlank)
                    .chain(blank -> Unis.when(blank, () -> fill(own, object, workspace, now))));
  }

  private Uni<Void> fill(ServerFiles own, OpenBaoServer object, Workspace workspace, Instant now) {
    String key = keyOf(object);
    Uni<Optional<ServerFiles>> proven =
        key == null
            ? Uni.createFrom().item(Optional.empty())
            : host.homes.provenBy(workspace.path(), object.name(), key);
    return proven.chain(
        found ->
            found
                .filter(files -> !files.home().equals(own.home()))
                .map(
                    files ->
                        servers
                            .dismissFrom(files)
                            .chain(() -> host.homes.open(files.home(), files.name()))
                            .chain(
                                vacated ->
                                    take(
                                        vacated,
                                        Key.of(workspace.id(), object.name()),
                                        own.home(),
                                        now)))
                .orElseGet(() -> checkNew(host, object, own)));
  }

  /** Gives a server a directory from elsewhere, in place of any that it has. */
  Uni<Void> take(ServerFiles files, Key server, String home, Instant now) {
    boolean sameHome = files.formerOccupant().filter(last -> last.home().equals(home)).isPresent();
    return host.supervisor
        .stop(new ChildProcess(host, server).process())
        .chain(() -> servers.find(server).map(servers::dismiss).orElse(Unis.done()))
        .chain(
            () ->
                files.update(
                    journal ->
                        sameHome ? journal.vacated() : journal.moved(now.plus(GRANTS_AWAITED))))
        .chain(() -> host.homes.move(files, home, now))
        .replaceWithVoid();
  }

  /** Leaves the key on the object of a server that has been initialised. */
  Uni<?> mark(OpenBaoServer object, ServerDriver server) {
    String key = server.files().record().key();
    Kube kube = host.wiring.kube();
    Kind<?> kind = Kind.of(OpenBaoServer.class);
    // This run has written the status since it read the object, so it reads the version anew.
    return Unis.when(
        !key.equals(keyOf(object)),
        () ->
            kube.fetch(Exported.HOST_PROCESSES, kind, server.key())
                .map(found -> found.filter(live -> live.uid().equals(object.uid())).orElse(null))
                .onItem()
                .ifNotNull()
                .call(
                    live -> {
                      ObjectNode patch = Json.object();
                      patch.withObject("/metadata").put("resourceVersion", live.version());
                      patch.withObject("/metadata/annotations").put(KEY, key);
                      String all =
                          kube.collection(
                              Exported.HOST_PROCESSES, kind, live.key().workspace(), "");
                      String url = all + "/" + Urls.segment(object.name());
                      return kube.api().send(HttpMethod.PATCH, url, Json.bytes(patch));
                    }));
  }

  /** Removes all that the host keeps of a server whose process has ended. */
  Uni<?> erase(ServerDriver server) {
    ServerFiles files = server.files();
    Optional<Path> snapshots =
        SnapshotStore.of(host.settings.snapshots())
            .flatMap(
                store -> files.findRecord().map(record -> store.folderOf(record, files.name())));
    Function<Path, Callable<Path>> removal =
        path ->
            () -> {
              PrivateFiles.delete(path);
              return path;
            };
    return Unis.when(snapshots.isPresent(), () -> host.ship(removal.apply(snapshots.get())))
        .chain(() -> host.inits.set(files, null))
        .chain(() -> servers.dismiss(server))
        .chain(() -> files.io(removal.apply(files.directory())));
  }

  private static @Nullable String keyOf(OpenBaoServer object) {
    return object.metadata().getAnnotations().get(KEY);
  }
}
