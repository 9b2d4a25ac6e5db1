package replicas;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The exclusive hold on a state directory. The kernel ends it with the process. All of it blocks.
 *
 * @param identity names the directory, and travels with a copy of it
 * @param inode tells the locked file from a copy's on the same machine
 */
public record StateLock(Path file, FileChannel channel, String identity, String inode) {
  private static final String FORMAT = "tenure-state 1 ";

  /** Closing any channel to a file drops the process's lock on it, so no second one is opened. */
  private static final Set<Path> OPEN = ConcurrentHashMap.newKeySet();

  /** Creates the directory and its identity if need be. Empty if another operator holds it. */
  public static Optional<StateLock> acquire(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      Files.createDirectories(
          directory,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }
    Path file = directory.toRealPath().resolve("operator.lock");
    if (!OPEN.add(file)) {
      return Optional.empty();
    }
    FileChannel channel = null;
    StateLock lock = null;
    try {
      channel = FileChannel.open(file, CREATE, WRITE);
      if (channel.tryLock() != null) {
        Object inode = Files.readAttributes(file, BasicFileAttributes.class).fileKey();
        lock = new StateLock(file, channel, identityOf(directory), String.valueOf(inode));
      }
      return Optional.ofNullable(lock);
    } finally {
      if (lock == null) {
        if (channel != null) {
          channel.close();
        }
        OPEN.remove(file);
      }
    }
  }

  /** Throws if the directory has been removed, is full or is read-only. */
  Path checkWritable() throws IOException {
    Path trial = Files.write(file.resolveSibling("writable"), new byte[1]);
    Files.delete(trial);
    return trial;
  }

  public void release() throws IOException {
    channel.close();
    OPEN.remove(file);
  }

  /** Whether a directory exists and has this identity. It creates nothing. */
  public static boolean hasIdentity(Path directory, String identity) throws IOException {
    return Files.exists(directory.resolve("identity")) && identityOf(directory).equals(identity);
  }

  private static String identityOf(Path directory) throws IOException {
    Path file = directory.resolve("identity");
    if (!Files.exists(file)) {
      Path draft = directory.resolve("identity.new");
      Files.writeString(draft, FORMAT + UUID.randomUUID() + "\n", CREATE, WRITE, SYNC);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      try (FileChannel entries = FileChannel.open(directory)) {
        entries.force(true);
      }
    }
    String text = Files.readString(file).strip();
    if (!text.matches(FORMAT + "[0-9a-f-]{36}")) {
      throw new IOException(file + " is damaged or from a newer Tenure; restore it from a backup");
    }
    return text.substring(FORMAT.length());
  }
}
