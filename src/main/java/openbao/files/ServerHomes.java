package openbao.files;

import static java.util.Objects.requireNonNullElse;

import host.StatusException;
import io.smallrye.mutiny.Uni;
import io.vertx.core.WorkerExecutor;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.PrivateFiles;

/** The folder {@code openbaoservers}, which has a home for each workspace's server directories. */
public record ServerHomes(Path root, WorkerExecutor worker) {
  private static final Logger LOG = LoggerFactory.getLogger(ServerHomes.class);

  public Uni<ServerFiles> open(String home, String server) {
    return ServerFiles.io(
        worker, () -> new ServerFiles(root.resolve(home).resolve(server), worker));
  }

  public Uni<Boolean> hasDirectory(String home, String server) {
    return ServerFiles.io(
        worker,
        () ->
            PrivateFiles.list(root.resolve(home)).stream()
                .anyMatch(directory -> directory.getFileName().toString().equals(server)));
  }

  /** The directories of the servers that were in service when the operator last ran. */
  public Uni<List<ServerFiles>> occupied() {
    return ServerFiles.io(
        worker,
        () ->
            PrivateFiles.list(root).stream()
                .filter(home -> Files.isDirectory(home, LinkOption.NOFOLLOW_LINKS))
                .flatMap(home -> readable(home).stream())
                .filter(files -> files.journal().occupant() != null)
                .toList());
  }

  /** An entry that cannot be read is left out, so that it stops no other server. */
  private List<ServerFiles> readable(Path home) {
    List<ServerFiles> found = new ArrayList<>();
    for (File directory :
        requireNonNullElse(home.toFile().listFiles(File::isDirectory), new File[0])) {
      try {
        found.add(new ServerFiles(directory.toPath(), worker));
      } catch (IOException | StatusException e) {
        LOG.warn("Cannot read the OpenBao server in {}: {}", directory, e.getMessage());
      }
    }
    return found;
  }
}
