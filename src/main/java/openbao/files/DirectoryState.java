package openbao.files;

import java.io.File;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a look at a server's directory found.
 *
 * @param bytes what counts against its disk budget
 * @param blank whether it has neither a CA nor unseal keys, as a new or a lost one
 */
public record DirectoryState(long bytes, Set<Procedure> requested, boolean blank) {

  /**
   * This blocks. The audit log counts only up to its share: rotation brings it back there, and a
   * guest's flood of requests must not stop the server meanwhile.
   */
  public static DirectoryState of(ServerFiles files, long auditBytes) {
    ToLongFunction<String> size = name -> sizeOf(files.resolve(name).toFile());
    long audit = size.applyAsLong(AuditLog.FILE) + size.applyAsLong(AuditLog.FOLDER);
    long rest = Stream.of(ServerFiles.DATA, "server.log", "server.log.1").mapToLong(size).sum();
    return new DirectoryState(
        rest + Math.min(audit, auditBytes),
        Stream.of(Procedure.values())
            .filter(each -> files.has(each.file()))
            .collect(Collectors.toSet()),
        files.isBlank());
  }

  /** A file that goes meanwhile counts as empty. */
  private static long sizeOf(File file) {
    File[] entries = file.listFiles();
    return entries == null
        ? file.length()
        : Stream.of(entries).mapToLong(DirectoryState::sizeOf).sum();
  }
}
