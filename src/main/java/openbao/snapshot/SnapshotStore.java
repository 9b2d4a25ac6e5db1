package openbao.snapshot;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import openbao.files.ServerRecord;
import settings.OpenBaoSettings;
import util.PrivateFiles;

/**
 * The directory of snapshots: {@code <path>/<name>/<server's id>/<time>.cms}. The id keeps a later
 * server of the same path and name from pushing out an earlier one's.
 */
public record SnapshotStore(Path directory, Path recipient, int keep) {
  private static final String SUFFIX = ".cms";

  /** Empty if the operator's config asks for no snapshots. */
  public static Optional<SnapshotStore> of(OpenBaoSettings.Snapshots settings) {
    return Optional.ofNullable(settings.directory())
        .map(
            directory ->
                new SnapshotStore(
                    directory, requireNonNull(settings.recipient()), settings.keep()));
  }

  /** Encrypts an archive into the store, and then removes the oldest past {@link #keep}. */
  public Path add(Path archive, ServerRecord record, String server, String takenAt)
      throws IOException {
    // Making it would put snapshots on whatever disk lies below a mount that is missing.
    if (!Files.isDirectory(directory)) {
      throw new IOException(directory + " is not a directory");
    }
    Path folder = folderOf(record, server);
    Path file = folder.resolve(takenAt.replaceAll("[-:]", "") + SUFFIX);
    Envelope.encrypt(archive, recipient, file);
    // After a clock has been set back, the new one does not sort last.
    List<Path> others = snapshotsIn(folder).stream().filter(other -> !other.equals(file)).toList();
    for (Path old : others.subList(0, Math.max(0, others.size() - keep + 1))) {
      Files.delete(old);
    }
    return file;
  }

  public Path folderOf(ServerRecord record, String server) {
    return directory.resolve(record.path().replace(':', '.')).resolve(server).resolve(record.id());
  }

  /** The folder of each server that has one. */
  public List<Path> folders() throws IOException {
    List<Path> level = List.of(directory);
    for (int depth = 0; depth < 3; depth++) {
      List<Path> below = new ArrayList<>();
      for (Path folder : level) {
        // A volume's lost+found cannot be read.
        PrivateFiles.list(folder).stream()
            .filter(Files::isDirectory)
            .filter(Files::isReadable)
            .sorted()
            .forEach(below::add);
      }
      level = below;
    }
    return level;
  }

  /** The workspace's path, for one of the {@link #folders}. */
  public String pathOf(Path folder) {
    return directory.relativize(folder).getName(0).toString().replace('.', ':');
  }

  public String serverOf(Path folder) {
    return directory.relativize(folder).getName(1).toString();
  }

  /** Oldest first. */
  public static List<Path> snapshotsIn(Path folder) throws IOException {
    return PrivateFiles.list(folder).stream()
        .filter(file -> file.toString().endsWith(SUFFIX))
        .sorted()
        .toList();
  }
}
