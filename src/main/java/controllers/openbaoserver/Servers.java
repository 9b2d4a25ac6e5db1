package controllers.openbaoserver;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKey;
import alloc.LeaseKind;
import bus.GrantEvent;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import kube.Key;
import openbao.files.Journal;
import openbao.files.ServerFiles;
import openbao.files.ServerHomes;
import org.jspecify.annotations.Nullable;
import runtime.Loop;
import util.Contexts;
import util.Unis;

/** Every server on this host: finds them at start, ranks them, and takes them out of service. */
final class Servers {
  private static final Comparator<ServerDriver> BY_AGE =
      Comparator.<ServerDriver, String>comparing(
              server -> server.occupant().orElseThrow().created())
          .thenComparing(server -> server.key().name());

  private final HostShare host;
  private final ServerHomes homes;
  private final ServerTroubles troubles;
  private final GuestGrants grants;
  private final Map<String, Map<String, ServerDriver>> drivers = new HashMap<>();

  /** By workspace, the objects that have run and are not gone, refused ones too. */
  private final Map<String, Set<Key>> objects = new HashMap<>();

  private final Map<ServerDriver, Future<Void>> leaving = new HashMap<>();

  private @Nullable Loop loop;

  Servers(HostShare host, GuestGrants grants, ServerTroubles troubles) {
    this.host = host;
    this.grants = grants;
    this.troubles = troubles;
    homes = host.homes;
  }

  /** Loads the servers that were in service when the operator last ran. */
  Uni<?> load(Loop started) {
    loop = started;
    troubles.start();
    return homes
        .occupied()
        .invoke(
            all ->
                all.forEach(
                    files ->
                        add(
                            Key.of(
                                requireNonNull(files.journal().occupant()).workspace(),
                                files.name()),
                            files)));
  }

  Optional<ServerDriver> find(Key key) {
    return Optional.ofNullable(drivers.getOrDefault(key.workspace(), Map.of()).get(key.name()));
  }

  /** The server that is in service for this very object. */
  Optional<ServerDriver> find(Key key, String uid) {
    return find(key)
        .filter(server -> !leaving.containsKey(server))
        .filter(
            server -> server.occupant().filter(occupant -> occupant.uid().equals(uid)).isPresent());
  }

  /** The driver for the object with this key and uid, once an earlier one is out of service. */
  Uni<ServerDriver> open(Key key, String uid, String home) {
    ServerDriver known = find(key).orElse(null);
    if (known == null) {
      return homes
          .open(home, key.name())
          .invoke(files -> add(key, files))
          .chain(() -> open(key, uid, home));
    }
    boolean earlier =
        !known.files().home().equals(home)
            || known.occupant().filter(occupant -> !occupant.uid().equals(uid)).isPresent();
    return earlier || leaving.containsKey(known)
        ? dismiss(known).chain(() -> open(key, uid, home))
        : Uni.createFrom().item(known);
  }

  /** Notes whether an object exists, so that {@link #wake} reaches it even if it is refused. */
  void setExists(Key key, boolean exists) {
    Set<Key> keys = objects.computeIfAbsent(key.workspace(), id -> new HashSet<>());
    if (exists) {
      keys.add(key);
    } else {
      keys.remove(key);
      objects.remove(key.workspace(), Set.of());
    }
  }

  List<ServerDriver> inService() {
    return drivers.keySet().stream().flatMap(workspace -> inService(workspace).stream()).toList();
  }

  /** The servers of a workspace that have an occupant, oldest first. */
  List<ServerDriver> inService(String workspace) {
    return drivers.getOrDefault(workspace, Map.of()).values().stream()
        .filter(server -> server.occupant().isPresent())
        .sorted(BY_AGE)
        .toList();
  }

  /** The oldest server whose spec in force has a signing key. */
  Optional<Key> identityServer(String workspace) {
    return inService(workspace).stream()
        .filter(server -> server.occupant().orElseThrow().signsForGuests())
        .map(ServerDriver::key)
        .findFirst();
  }

  /** The workspaces that have a server object. */
  Set<String> workspaces() {
    return objects.keySet();
  }

  /** The server that must answer for a workspace's changed grants, if it has any server. */
  Optional<Key> grantsChanged(String workspace) {
    Optional<Key> server =
        identityServer(workspace)
            .or(() -> objects.getOrDefault(workspace, Set.of()).stream().findAny());
    server.flatMap(this::find).ifPresent(ServerDriver::syncSoon);
    return server;
  }

  /** Runs all of a workspace's servers, since a place or the identity server may have changed. */
  void wake(String workspace) {
    inService(workspace).forEach(ServerDriver::syncSoon);
    objects
        .getOrDefault(workspace, Set.of())
        .forEach(key -> requireNonNull(loop).enqueue(key, "another server changed"));
  }

  /** Whether a server in service, other than the given one, has these ports. */
  boolean inUse(ServerPorts ports, @Nullable ServerDriver except) {
    return drivers.values().stream()
        .map(named -> named.get(ports.server()))
        .filter(server -> server != null && !server.equals(except))
        .flatMap(server -> server.occupant().stream())
        .anyMatch(occupant -> occupant.path().equals(ports.path()));
  }

  /**
   * Stops a server, gives its ports back and forgets it. Its directory stays. Callers at the same
   * time share one attempt, which goes on even if they are cancelled.
   */
  Uni<Void> dismiss(ServerDriver server) {
    return Contexts.uni(
        () -> {
          Future<Void> attempt = leaving.get(server);
          if (attempt == null) {
            attempt =
                Contexts.future(Unis.when(server.occupant().isPresent(), () -> vacate(server)));
            leaving.put(server, attempt);
          }
          return attempt.andThen(ended -> leaving.remove(server)).onSuccess(done -> forget(server));
        });
  }

  /** Dismisses whichever server has this directory. */
  Uni<Void> dismissFrom(ServerFiles files) {
    return Unis.each(
        inService().stream()
            .filter(server -> server.files().directory().equals(files.directory()))
            .toList(),
        this::dismiss);
  }

  private Uni<Void> vacate(ServerDriver server) {
    Key key = server.key();
    ServerPorts ports = new ServerPorts(server.occupant().orElseThrow().path(), key.name());
    server.disconnect();
    // Leases go by path, so a namesake in a new workspace of the old path may hold them by now.
    Function<LeaseKey, Uni<?>> release =
        lease ->
            Unis.when(
                !inUse(ports, server), () -> host.wiring.leases().release(LeaseKind.PORT, lease));
    return host.supervisor
        .stop(new ChildProcess(host, key).process())
        .chain(() -> Unis.each(ports.keys(), release))
        .chain(() -> server.files().update(Journal::vacated))
        .eventually(() -> wake(key.workspace()));
  }

  private void forget(ServerDriver server) {
    String workspace = server.key().workspace();
    Map<String, ServerDriver> named = drivers.get(workspace);
    if (named != null && named.remove(server.key().name(), server)) {
      troubles.set(server.key(), Set.of());
      host.rollout.leave(server.key());
      drivers.remove(workspace, Map.of());
    }
    if (identityServer(workspace).isEmpty()) {
      grants.tellPending(workspace, GrantEvent.NO_SERVER);
    }
  }

  private void add(Key key, ServerFiles files) {
    SecretDelivery delivery = new SecretDelivery(host.wiring.kube(), key, files);
    ServerSync sync =
        new ServerSync(key, files, grants, delivery, () -> identityServer(key.workspace()));
    drivers
        .computeIfAbsent(key.workspace(), id -> new HashMap<>())
        .put(key.name(), new ServerDriver(host, key, files, sync));
  }
}
