package openbao.files;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.zip.GZIPOutputStream;
import util.PrivateFiles;

/**
 * A server's audit log. The file is renamed and the server told to open it anew, so no line is
 * lost. A renamed file is compressed only once the new one shows that the server has let go of it.
 */
public record AuditLog(ServerFiles files, long budgetBytes) {
  public static final String DEVICE = "socialweb";

  /** Relative to the server's directory: a server whose audit path has changed does not serve. */
  public static final String FILE = "audit.log";

  static final String FOLDER = "audit";

  private static final int SEGMENTS = 8;
  private static final DateTimeFormatter STAMP =
      DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss.SSS'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

  /** Takes the step that is due, and returns whether the server needs SIGHUP. This blocks. */
  public boolean rotate(Instant now) throws IOException {
    List<Path> renamed = older().stream().filter(file -> file.toString().endsWith(".log")).toList();
    if (!files.has(FILE)) {
      return !renamed.isEmpty();
    }
    for (Path file : renamed) {
      compress(file);
    }
    if (!renamed.isEmpty()) {
      trim();
    }
    if (Files.size(files.resolve(FILE)) < budgetBytes / SEGMENTS) {
      return false;
    }
    Files.move(
        files.resolve(FILE),
        PrivateFiles.directory(files.resolve(FOLDER)).resolve(STAMP.format(now) + ".log"));
    return true;
  }

  private static void compress(Path file) throws IOException {
    PrivateFiles.write(
        Path.of(file + ".gz"),
        out -> {
          try (GZIPOutputStream packed = new GZIPOutputStream(out, 1 << 16)) {
            Files.copy(file, packed);
          }
        });
    Files.delete(file);
  }

  /** The oldest files go, to leave room for the current one and one that is being compressed. */
  private void trim() throws IOException {
    long room = budgetBytes - 2 * budgetBytes / SEGMENTS;
    for (Path file : older()) {
      room -= Files.size(file);
      if (room < 0) {
        Files.delete(file);
      }
    }
  }

  /** Newest first. */
  private List<Path> older() throws IOException {
    return PrivateFiles.list(files.resolve(FOLDER)).stream()
        .sorted(Comparator.reverseOrder())
        .toList();
  }
}
