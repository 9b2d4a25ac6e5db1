package openbao.snapshot;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import openbao.files.ServerFiles;
import util.PrivateFiles;
import util.VersionedJson;

/** A zip file with all that it takes to bring one server back on an empty host. */
public final class SnapshotArchive {
  /** In an archive, the snapshot of a running server's storage, in place of its {@code data/}. */
  public static final String RAFT = "raft.snap";

  /** In an archive, the state directory's identity, which the host's Lease names. */
  public static final String IDENTITY = "identity";

  private static final String MANIFEST = "snapshot.json";
  private static final VersionedJson<Manifest> FORMAT = new VersionedJson<>(Manifest.class, 1);

  /** The files of a server's directory that cannot be made again. */
  private static final Pattern KEPT =
      Pattern.compile(
          "tls|clients|guests|(state|server|unseal-keys[.a-z]*)\\.json|root-token|(rekey|recover|rotate-ca)\\.requested");

  /**
   * What an archive is of.
   *
   * @param automaticSeal whether it takes the operator's seal to open {@link #RAFT}
   */
  public record Manifest(String server, String takenAt, boolean automaticSeal) {}

  private SnapshotArchive() {}

  /**
   * Writes the archive of a server.
   *
   * @param storage Raft's snapshot or, of a stopped server, its data folder; PostgreSQL has neither
   */
  public static Path write(Path archive, ServerFiles files, Manifest manifest, Path storage)
      throws IOException {
    Path identity = files.directory().resolve("../../..").normalize().resolve(IDENTITY);
    PrivateFiles.write(
        archive,
        out -> {
          try (ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(out))) {
            zip.setLevel(Deflater.BEST_SPEED);
            zip.putNextEntry(new ZipEntry(MANIFEST));
            zip.write(FORMAT.bytes(manifest));
            add(zip, IDENTITY, identity);
            for (Path entry : PrivateFiles.list(files.directory())) {
              String name = entry.getFileName().toString();
              if (KEPT.matcher(name).matches()) {
                add(zip, name, entry);
              }
            }
            add(zip, Files.isDirectory(storage) ? ServerFiles.DATA : RAFT, storage);
          }
        });
    return archive;
  }

  /** Unpacks an archive into a directory, as private files. */
  public static Manifest unpack(Path archive, Path directory) throws IOException {
    try (ZipFile zip = new ZipFile(archive.toFile())) {
      for (ZipEntry entry : zip.stream().filter(any -> !any.isDirectory()).toList()) {
        Path file = directory.resolve(entry.getName()).normalize();
        if (!file.startsWith(directory)) {
          throw new IOException("the snapshot names a file outside its server's directory");
        }
        PrivateFiles.write(file, out -> zip.getInputStream(entry).transferTo(out));
      }
    }
    try {
      Manifest manifest =
          FORMAT
              .read(directory.resolve(MANIFEST))
              .orElseThrow(() -> new IOException("this is no snapshot of a server"));
      Files.delete(directory.resolve(MANIFEST));
      return manifest;
    } catch (VersionedJson.FormatException e) {
      throw new IOException("the snapshot " + e.getMessage(), e);
    }
  }

  private static void add(ZipOutputStream zip, String name, Path path) throws IOException {
    if (Files.isRegularFile(path)) {
      zip.putNextEntry(new ZipEntry(name));
      Files.copy(path, zip);
      return;
    }
    for (Path entry : PrivateFiles.list(path)) {
      add(zip, name + "/" + entry.getFileName(), entry);
    }
  }
}
