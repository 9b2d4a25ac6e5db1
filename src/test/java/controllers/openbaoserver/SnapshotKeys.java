package controllers.openbaoserver;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import testkit.World;

/** A directory for snapshots and a recipient's key, made as the guide makes them. */
record SnapshotKeys(Path directory, Path certificate, Path key) {
  static SnapshotKeys in(World world) throws IOException {
    Path root = world.directory();
    SnapshotKeys made =
        new SnapshotKeys(
            Files.createDirectory(root.resolve("snapshots")),
            root.resolve("recipient.pem"),
            root.resolve("recipient.key"));
    BaoWorld.run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=snapshots",
        "-keyout",
        made.key,
        "-out",
        made.certificate);
    return made;
  }

  /** The key of the config's {@code openbao} section. */
  String config() {
    return "snapshots: {directory: '%s', recipient: '%s', keep: 2}"
        .formatted(directory, certificate);
  }

  /** Every snapshot, oldest first within each server. */
  List<Path> all() throws IOException {
    try (Stream<Path> tree = Files.walk(directory)) {
      return tree.filter(file -> file.toString().endsWith(".cms")).sorted().toList();
    }
  }
}
