package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import alloc.LeaseKind;
import bus.GrantEvent;
import controllers.Wiring;
import host.StatusException;
import host.process.Supervisor;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import kube.Contexts;
import kube.Key;
import kube.Workspace;
import openbao.Admission;
import openbao.Journal;
import openbao.Launch;
import openbao.ServerFiles;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import runtime.Loop;
import settings.OpenBaoSettings;
import tools.jackson.core.JacksonException;
import util.PrivateFiles;

/** Every server on this host: finds them at start, ranks them, and takes them out of service. */
final class Fleet {
  private static final Logger LOG = LoggerFactory.getLogger(Fleet.class);
  private static final Comparator<ManagedServer> BY_AGE =
      Comparator.<ManagedServer, String>comparing(
              server -> requireNonNull(server.journal.claim).created())
          .thenComparing(server -> server.key.name());

  final Wiring wiring;
  final OpenBaoSettings settings;
  final Admission admission;
  final Supervisor supervisor;
  final GrantBook grants;

  private final Path root;
  private final Map<String, Map<String, ManagedServer>> workspaces = new HashMap<>();
  private final Set<Key> sealed = new HashSet<>();
  private @Nullable Loop loop;

  Fleet(Wiring wiring) {
    this.wiring = wiring;
    settings = wiring.settings().openbao();
    admission = new Admission(wiring.settings());
    supervisor = new Supervisor(wiring.bus());
    grants = new GrantBook(wiring.bus());
    root = wiring.settings().stateDirectory().resolve("openbaoservers");
  }

  /** Loads the servers that were in service when the operator last ran. */
  Uni<Void> start(Loop started) {
    loop = started;
    wiring.meters().sealedServers(0);
    return Contexts.uni(() -> wiring.worker().executeBlocking(this::loadClaimed, false))
        .invoke(claimed -> claimed.forEach(this::add))
        .replaceWithVoid();
  }

  @Nullable ManagedServer find(Key key) {
    return workspaces.getOrDefault(key.workspace(), Map.of()).get(key.name());
  }

  /** Whether a workspace has the directory of a server whose process has this name. */
  Uni<Boolean> hasDirectory(Workspace workspace, String process) {
    String incarnation = wiring.kube().provider().incarnation(workspace.id());
    return Contexts.uni(
        () ->
            wiring
                .worker()
                .executeBlocking(
                    () ->
                        incarnation != null
                            && PrivateFiles.list(root.resolve(incarnation)).stream()
                                .anyMatch(
                                    directory ->
                                        Launch.childName(directory.getFileName().toString())
                                            .equals(process)),
                    false));
  }

  /** The memory of the server with this key and uid, once an earlier one is out of service. */
  Uni<ManagedServer> open(Key key, String uid, String incarnation) {
    Path directory = root.resolve(incarnation).resolve(key.name());
    ManagedServer known = find(key);
    if (known == null) {
      ServerFiles files = new ServerFiles(directory, wiring.worker());
      return files
          .io(files::load)
          .invoke(journal -> add(new ManagedServer(key, files, journal)))
          .chain(() -> open(key, uid, incarnation));
    }
    Journal.Claim claim = known.journal.claim;
    if (known.retiring != null
        || !known.files.directory().equals(directory)
        || (claim != null && !claim.uid().equals(uid))) {
      return dismiss(known).chain(() -> open(key, uid, incarnation));
    }
    known.seen = true;
    return Uni.createFrom().item(known);
  }

  /** The servers of a workspace that are in service, oldest first. */
  List<ManagedServer> claimed(String workspace) {
    return in(workspace).stream().filter(s -> s.journal.claim != null).sorted(BY_AGE).toList();
  }

  /** The oldest server whose spec in force has a signing key. */
  Optional<ManagedServer> identityServer(String workspace) {
    return claimed(workspace).stream()
        .filter(server -> requireNonNull(server.journal.claim).signsForGuests())
        .findFirst();
  }

  /** The server that must answer for a workspace's changed grants, if it has any server. */
  List<Key> grantsChanged(String workspace) {
    Optional<ManagedServer> server =
        identityServer(workspace).or(() -> in(workspace).stream().findAny());
    server.ifPresent(ManagedServer::syncSoon);
    return server.map(found -> found.key).stream().toList();
  }

  Set<String> workspaces() {
    return workspaces.keySet();
  }

  /** Wakes a workspace's servers, whose limit or identity server may have changed. */
  void ranksChanged(String workspace) {
    for (ManagedServer server : in(workspace)) {
      server.syncSoon();
      requireNonNull(loop).enqueue(server.key, "another server changed");
    }
  }

  void setSealed(Key key, boolean isSealed) {
    if (isSealed ? sealed.add(key) : sealed.remove(key)) {
      wiring.meters().sealedServers(sealed.size());
    }
  }

  List<ManagedServer> all() {
    return workspaces.values().stream().flatMap(servers -> servers.values().stream()).toList();
  }

  /** Takes a server out of service and forgets it. Its directory stays. */
  Uni<Void> dismiss(ManagedServer server) {
    String workspace = server.key.workspace();
    return retire(server)
        .invoke(
            () -> {
              workspaces.computeIfPresent(
                  workspace,
                  (id, servers) -> {
                    servers.remove(server.key.name(), server);
                    return servers.isEmpty() ? null : servers;
                  });
              if (identityServer(workspace).isEmpty()) {
                grants.tellPending(workspace, GrantEvent.NO_SERVER);
              }
            });
  }

  /**
   * Stops the process and then gives the ports back. Callers at the same time share one attempt.
   */
  Uni<Void> retire(ManagedServer server) {
    return Contexts.uni(
        () -> {
          Journal.Claim claim = server.journal.claim;
          if (server.retiring == null && claim != null) {
            Future<Void> attempt = Contexts.future(giveBack(server, claim));
            server.retiring = attempt;
            return attempt.andThen(ended -> server.retiring = null);
          }
          return requireNonNullElse(server.retiring, Future.<Void>succeededFuture());
        });
  }

  private Uni<Void> giveBack(ManagedServer server, Journal.Claim claim) {
    server.disconnect();
    return supervisor
        .stop(server.process())
        .call(() -> release(server, claim.path(), Port.API))
        .call(() -> release(server, claim.path(), Port.CLUSTER))
        .invoke(
            () -> {
              server.journal.claim = null;
              server.journal.childUid = null;
              server.journal.syncedGeneration = null;
              server.report = null;
              setSealed(server.key, false);
              ranksChanged(server.key.workspace());
            })
        .call(() -> server.files.save(server.journal));
  }

  /** Leases go by path, so a namesake in a new workspace of the old path may hold them by now. */
  private Uni<Void> release(ManagedServer server, String path, Port port) {
    boolean inherited =
        workspaces.values().stream()
            .map(servers -> servers.get(server.key.name()))
            .filter(other -> other != null && !other.equals(server))
            .map(other -> other.journal.claim)
            .anyMatch(claim -> claim != null && claim.path().equals(path));
    return inherited
        ? Uni.createFrom().voidItem()
        : wiring.leases().release(LeaseKind.PORT, port.keyOf(server, path));
  }

  private Collection<ManagedServer> in(String workspace) {
    return workspaces.getOrDefault(workspace, Map.of()).values();
  }

  private void add(ManagedServer server) {
    workspaces
        .computeIfAbsent(server.key.workspace(), id -> new HashMap<>())
        .put(server.key.name(), server);
  }

  private List<ManagedServer> loadClaimed() throws IOException {
    List<ManagedServer> claimed = new ArrayList<>();
    if (!Files.isDirectory(root)) {
      return claimed;
    }
    try (Stream<Path> tree = Files.walk(root, 2)) {
      for (Path directory :
          tree.filter(path -> root.relativize(path).getNameCount() == 2).toList()) {
        ServerFiles files = new ServerFiles(directory, wiring.worker());
        try {
          Journal journal = files.load();
          if (journal.claim != null) {
            Key key = Key.of(journal.claim.workspace(), directory.getFileName().toString());
            claimed.add(new ManagedServer(key, files, journal));
          }
        } catch (IOException | StatusException | JacksonException e) {
          LOG.warn("Cannot read the OpenBao server in {}: {}", directory, e.getMessage());
        }
      }
    }
    return claimed;
  }
}
