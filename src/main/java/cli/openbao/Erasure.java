package cli.openbao;

import static java.util.Objects.requireNonNull;

import controllers.openbaoserver.InitRecords;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import openbao.files.ServerFiles;
import openbao.files.ServerHomes;
import openbao.snapshot.SnapshotStore;
import org.jspecify.annotations.Nullable;
import plane.Admin;
import settings.PathPattern;
import tools.jackson.databind.JsonNode;
import util.Json;
import util.PrivateFiles;

/**
 * All that is kept of some servers that are out of service: directories, snapshots, and the records
 * that say that they were initialised.
 */
public final class Erasure {
  private final HostServers host;
  private final Admin admin;
  private final String configMaps;
  private final List<Path> paths = new ArrayList<>();
  private final Map<String, Set<String>> records = new TreeMap<>();
  private final List<String> spared = new ArrayList<>();

  /** The URL is that of the home namespace's ConfigMaps. */
  public Erasure(HostServers host, Admin admin, String configMaps) {
    this.host = host;
    this.admin = admin;
    this.configMaps = configMaps;
  }

  /** Selects the servers at and below a path, or only the one of this name at that very path. */
  public void selectAt(String workspace, @Nullable String name) throws IOException {
    BiPredicate<String, String> chosen =
        (path, server) ->
            name == null
                ? path.equals(workspace) || new PathPattern(workspace, true).matches(path)
                : path.equals(workspace)
                    && server
                        .replaceFirst(Pattern.quote(ServerHomes.REPLACED) + ".*", "")
                        .equals(name);
    List<ServerFiles> all = host.homes.all();
    all.stream()
        .filter(files -> chosen.test(HostServers.pathOf(files), files.name()))
        .forEach(this::select);
    List<ServerFiles> serving = all.stream().filter(HostServers::inService).toList();
    Optional<SnapshotStore> store = SnapshotStore.of(host.settings.openbao().snapshots());
    for (Path folder : store.isPresent() ? store.get().folders() : List.<Path>of()) {
      if (chosen.test(store.get().pathOf(folder), store.get().serverOf(folder))
          && serving.stream()
              .flatMap(files -> files.findRecord().stream())
              .noneMatch(record -> folder.endsWith(record.id()))) {
        paths.add(folder);
      }
    }
    for (Path waiting : host.homes.restores()) {
      if (chosen.test(
          requireNonNull(waiting.getParent()).getFileName().toString(),
          waiting.getFileName().toString())) {
        paths.add(waiting);
      }
    }
    Set<String> inUse = serving.stream().map(InitRecords::keyOf).collect(Collectors.toSet());
    selectRecords(
        (key, path) ->
            !inUse.contains(key) && chosen.test(path, key.substring(key.indexOf('.') + 1)));
  }

  /** Selects one directory, as one of release 0.1.0 must be, which does not know its workspace. */
  public void selectDirectory(Path directory) throws IOException {
    ServerFiles files =
        host.homes.all().stream()
            .filter(any -> any.directory().equals(directory.normalize()))
            .findFirst()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        directory + " is no server's directory; see `tenure openbao list`"));
    select(files);
    selectRecords(
        (key, path) -> !HostServers.inService(files) && key.equals(InitRecords.keyOf(files)));
  }

  /** What would go, a line each, and then what stays. */
  public Stream<String> describe() {
    return Stream.of(
            paths.stream().map(Path::toString),
            records.values().stream()
                .flatMap(Set::stream)
                .map(key -> "the record of " + key + " in the home namespace"),
            spared.stream()
                .map(
                    directory ->
                        directory
                            + " stays, since it is in service; delete its OpenBaoServer first"))
        .flatMap(lines -> lines);
  }

  public boolean isEmpty() {
    return paths.isEmpty() && records.isEmpty();
  }

  /** The records go last: until then, a server of such a name says that its data is lost. */
  public void run() throws IOException {
    for (Path path : paths) {
      PrivateFiles.delete(path);
    }
    records.forEach(
        (name, keys) -> {
          JsonNode stored = admin.send(HttpMethod.GET, configMaps + "/" + name, null);
          stored.path("data").asObject().remove(keys);
          admin.send(HttpMethod.PUT, configMaps + "/" + name, stored);
        });
  }

  private void select(ServerFiles files) {
    if (HostServers.inService(files)) {
      spared.add(files.directory().toString());
    } else {
      paths.add(files.directory());
    }
  }

  private void selectRecords(BiPredicate<String, String> chosen) {
    for (String name : InitRecords.names()) {
      admin
          .find(configMaps + "/" + name)
          .orElse(Json.object())
          .path("data")
          .forEachEntry(
              (key, path) -> {
                if (chosen.test(key, path.asString())) {
                  records.computeIfAbsent(name, any -> new TreeSet<>()).add(key);
                }
              });
    }
  }
}
