package openbao.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import host.cgroup.Confinement;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import settings.OpenBaoSettings;
import util.Digests;

/**
 * All that the operator decides of a server's process. A running server moves to another profile
 * only in its turn.
 *
 * @param binary the executable's stamp
 * @param digest changes with the binary, the seal, the address and the limits
 */
public record HostProfile(
    OpenBaoSettings settings, Release release, String binary, long diskBytes, String digest) {

  /** Reads profiles, and asks each binary for its version once. Safe from any thread; it blocks. */
  public static final class Source {
    private static final long VERSION_SECONDS = 30;

    private final OpenBaoSettings settings;
    private String asked = "";
    private Release release = Release.UNKNOWN;

    public Source(OpenBaoSettings settings) {
      this.settings = settings;
    }

    /** The profile for servers in the workspace with this verified path. */
    public synchronized HostProfile read(String path) throws IOException, InterruptedException {
      Path executable = requireNonNull(settings.executable());
      String binary = Confinement.stampOf(executable);
      if (!binary.equals(asked)) {
        release = versionOf(executable);
        asked = binary;
      }
      OpenBaoSettings.Limits limits = settings.limits();
      long disk = limits.diskBytes(path);
      String seal =
          settings.sealConfig() == null
              ? ""
              : settings.sealConfig() + Files.readString(settings.sealConfig());
      List<?> parts =
          List.of(
              executable,
              binary,
              seal,
              settings.listen(),
              settings.names(),
              disk,
              limits.memoryMiB(),
              limits.cpuPercent());
      return new HostProfile(
          settings, release, binary, disk, Digests.shortSha256(parts.toString()));
    }

    private static Release versionOf(Path executable) throws IOException, InterruptedException {
      Process process =
          new ProcessBuilder(executable.toString(), "version")
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start();
      try (InputStream output = process.getInputStream()) {
        if (!process.waitFor(VERSION_SECONDS, TimeUnit.SECONDS)) {
          throw new IOException(executable + " does not tell its version");
        }
        return Release.in(new String(output.readNBytes(output.available()), UTF_8))
            .orElse(Release.UNKNOWN);
      } finally {
        process.destroyForcibly();
      }
    }
  }
}
