package controllers.openbaoserver;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import support.Commands;
import support.GuideBlock;
import testkit.World;

/** A directory for snapshots and a recipient's key, made as the guide makes them. */
public record SnapshotKeys(Path directory, Path certificate, Path key) {
  public static SnapshotKeys in(World world) throws IOException {
    Path root = world.directory();
    Commands.run(root, "env", "-C", root, "sh", "-ec", GuideBlock.SNAPSHOT_KEY.script());
    return new SnapshotKeys(
        Files.createDirectory(root.resolve("snapshots")),
        root.resolve("snapshots.pem"),
        root.resolve("snapshots.key"));
  }

  /** The key of the config's {@code openbao} section. */
  public String config() {
    return "snapshots: {directory: '%s', recipient: '%s', keep: 2}"
        .formatted(directory, certificate);
  }

  /** Every snapshot, oldest first within each server. */
  public List<Path> all() throws IOException {
    try (Stream<Path> tree = Files.walk(directory)) {
      return tree.filter(file -> file.toString().endsWith(".cms")).sorted().toList();
    }
  }
}
