package host.cgroup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import util.Digests;

/**
 * The bounds that a permit puts on its process, beyond the memory limit of its spec.
 *
 * @param cpuPercent of one core; it needs a cgroup
 * @param fileBytes the size past which no file of the process can grow
 * @param execStamp the {@link #stampOf} the program. One that has been replaced is not started, so
 *     that a restart never runs code that the permit's giver has not seen.
 */
public record Confinement(int cpuPercent, long fileBytes, String execStamp) {

  /** A digest that changes when a file is replaced, or a link to it is turned to another. */
  public static String stampOf(Path file) throws IOException {
    Path real = file.toRealPath();
    return Digests.shortSha256(
        real + " " + Files.size(real) + " " + Files.getLastModifiedTime(real));
  }
}
