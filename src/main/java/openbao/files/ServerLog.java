package openbao.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import openbao.spec.ServerSpec;

/** What a server's output tells that its API does not. All of this blocks. */
public record ServerLog(Path file) {
  private static final int TAIL = 16 << 10;
  private static final int MAX_SHOWN = 300;

  /** An error runs until the next dated line, or the next error. */
  private static final Pattern ERROR =
      Pattern.compile(
          "(?ms)^(?:\\S+ \\[ERROR] +|(?=[Ee]rror ))(.+?)(?=^\\d{4}-|^[Ee]rror |^==>|\\z)");

  /** Whatever could be a token or a key. */
  private static final Pattern OPAQUE = Pattern.compile("(?=[\\w+=.-]*[A-Z\\d])[\\w+=.-]{24,}");

  public static ServerLog of(ServerFiles files, ServerSpec spec) {
    return new ServerLog(requireNonNullElse(spec.log(), files.resolve("server.log")));
  }

  public long size() {
    return file.toFile().length();
  }

  /** The last error at or after an offset, as one line that is fit for status; empty if none. */
  public String lastError(long offset) throws IOException {
    if (!Files.isRegularFile(file)) {
      return "";
    }
    try (InputStream in = Files.newInputStream(file)) {
      in.skip(Math.max(offset, size() - TAIL));
      String error =
          ERROR
              .matcher(new String(in.readNBytes(TAIL), UTF_8))
              .results()
              .reduce((earlier, later) -> later)
              .map(
                  last ->
                      OPAQUE
                          .matcher(last.group(1))
                          .replaceAll("…")
                          .replaceAll("[\\s\\p{Cc}]+", " ")
                          .strip())
              .orElse("");
      return error.substring(0, Math.min(error.length(), MAX_SHOWN));
    }
  }

  /** The release of the last start that the log or its rotated copy shows. */
  Optional<Release> release() throws IOException {
    for (Path each : List.of(file, Path.of(file + ".1"))) {
      try (Stream<String> lines =
          Files.exists(each) ? Files.lines(each, StandardCharsets.ISO_8859_1) : Stream.empty()) {
        Optional<Release> last =
            lines
                .filter(line -> line.stripLeading().startsWith("Version: "))
                .flatMap(line -> Release.in(line).stream())
                .reduce((earlier, later) -> later);
        if (last.isPresent()) {
          return last;
        }
      }
    }
    return Optional.empty();
  }
}
