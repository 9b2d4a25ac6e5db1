package host.process;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import util.PrivateFiles;

/** The files that a process appends to by itself, so that it outlives the operator. It blocks. */
record OutputFiles(Path logs, Path stdout, Path stderr, long capBytes) {
  /** The suffix of a file's rotated copy. */
  static final String OLDER = ".1";

  static OutputFiles of(Path directory, Program program) {
    Path logs = directory.resolve("log");
    return new OutputFiles(
        logs, logs.resolve(program.stdout()), logs.resolve(program.stderr()), program.capBytes());
  }

  /** Creates the files, since ProcessBuilder would leave their mode to the umask. */
  void prepare() throws IOException {
    // Otherwise a new name for each start would fill the disk.
    List<Path> kept = List.of(stdout, stderr, older(stdout), older(stderr));
    for (Path file : PrivateFiles.list(PrivateFiles.directory(logs))) {
      if (!kept.contains(file)) {
        PrivateFiles.delete(file);
      }
    }
    open(stdout).close();
    open(stderr).close();
  }

  /** Moves the newest bytes of each file that is past the cap to its copy, and empties it. */
  void rotate() throws IOException {
    for (Path file : List.of(stdout, stderr)) {
      if (Files.isRegularFile(file, NOFOLLOW_LINKS) && Files.size(file) > capBytes) {
        try (FileChannel full = open(file);
            FileChannel copy = open(older(file))) {
          try {
            full.position(Math.max(0, full.size() - capBytes));
            copy.truncate(0).transferFrom(full, 0, capBytes);
          } finally {
            // On a full disk the copy fails, and this is what makes room.
            full.truncate(0);
          }
        }
      }
    }
  }

  private static Path older(Path file) {
    return Path.of(file + OLDER);
  }

  private static FileChannel open(Path file) throws IOException {
    return FileChannel.open(
        file, Set.of(CREATE, READ, WRITE, NOFOLLOW_LINKS), PrivateFiles.FILE_MODE);
  }
}
