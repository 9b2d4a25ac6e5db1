package util;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Files that only the operator's user can read, and that survive a crash whole or not at all. */
public final class PrivateFiles {
  /** Mode 0600, for a file that is opened elsewhere. */
  public static final FileAttribute<Set<PosixFilePermission>> FILE_MODE = mode("rw-------");

  private static final FileAttribute<Set<PosixFilePermission>> DIRECTORY_MODE = mode("rwx------");

  private PrivateFiles() {}

  /** Durably creates what is missing of a directory and its parents, with mode 0700. */
  public static Path directory(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      Path parent = directory(parentOf(directory));
      Files.createDirectories(directory, DIRECTORY_MODE);
      sync(parent);
    }
    return directory;
  }

  /** Replaces a file atomically and durably, with mode 0600, creating its directory if need be. */
  public static void write(Path file, byte[] content) throws IOException {
    write(file, out -> out.write(content));
  }

  /** Writes a file's content. It may close the stream. */
  public interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  /** The same for content that is too large to hold in memory. */
  public static void write(Path file, Content content) throws IOException {
    Path directory = directory(parentOf(file));
    Path temporary = Files.createTempFile(directory, "." + file.getFileName(), ".tmp", FILE_MODE);
    try {
      try (FileChannel channel = FileChannel.open(temporary, StandardOpenOption.WRITE);
          OutputStream out = Files.newOutputStream(temporary)) {
        content.writeTo(out);
        channel.force(true);
      }
      Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(temporary);
    }
    sync(directory);
  }

  /** Durably removes a file or a whole tree, if it exists. A link is removed, never followed. */
  public static void delete(Path root) throws IOException {
    if (!Files.exists(root, NOFOLLOW_LINKS)) {
      return;
    }
    try (Stream<Path> tree = Files.walk(root)) {
      for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(path);
      }
    }
    sync(parentOf(root));
  }

  /** A directory's entries; a missing one has none. */
  public static List<Path> list(Path directory) throws IOException {
    if (Files.notExists(directory)) {
      return List.of();
    }
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.toList();
    }
  }

  /** Makes a directory's creations, renames and removals durable. */
  public static void sync(Path directory) throws IOException {
    try (FileChannel channel = FileChannel.open(directory)) {
      channel.force(true);
    }
  }

  private static Path parentOf(Path path) {
    return requireNonNull(path.toAbsolutePath().getParent());
  }

  private static FileAttribute<Set<PosixFilePermission>> mode(String permissions) {
    return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions));
  }
}
