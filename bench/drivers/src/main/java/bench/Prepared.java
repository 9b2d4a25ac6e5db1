package bench;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.stream.Stream;

/**
 * Servers' data that is slow to make. With the option {@code data=FOLDER} it is kept there for
 * later benchmarks; empty that folder when a schema changes.
 */
final class Prepared {
  /** Runs a server in a folder, fills it and stops it. */
  interface Filler {
    void fill(Path folder) throws IOException;
  }

  private static final Path HOME = home();

  private Prepared() {}

  /** The folder of that name, which is filled unless it has been. */
  static Path folder(String name, Filler filler) throws IOException {
    Path folder = HOME.resolve(name);
    if (!Files.exists(folder)) {
      // It gets its name last, so that an interrupted fill is never taken for a whole one.
      Path partial = Files.createTempDirectory(Files.createDirectories(HOME), "partial");
      filler.fill(partial);
      Files.move(partial, folder);
    }
    return folder;
  }

  /** Copies some entries of a prepared folder into another, and returns that. */
  static Path copy(Path folder, Path copy, String... entries) throws IOException {
    for (String entry : entries) {
      try (Stream<Path> files = Files.walk(folder.resolve(entry))) {
        for (Path file : files.toList()) {
          Files.copy(
              file, copy.resolve(folder.relativize(file)), StandardCopyOption.COPY_ATTRIBUTES);
        }
      }
    }
    return copy;
  }

  private static Path home() {
    String given = System.getProperty("bench.data");
    if (given != null) {
      return Path.of(given).toAbsolutePath();
    }
    File temporary = org.assertj.core.util.Files.newTemporaryFolder();
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> org.assertj.core.util.Files.delete(temporary)));
    return temporary.toPath();
  }
}
