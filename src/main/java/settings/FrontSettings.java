package settings;

import static settings.SettingsException.check;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import settings.text.Default;

/**
 * The {@code front} section: the API server front that Clusters report on.
 *
 * @param socket the front's control socket, as an absolute path
 * @param workspaces the workspaces that the front serves; by default none
 * @param poll how often the front is read, once for all Clusters
 * @param timeout how long the front, and then its backend, get to answer
 */
public record FrontSettings(
    @Nullable Path socket,
    List<PathPattern> workspaces,
    @Default("5s") Duration poll,
    @Default("2s") Duration timeout) {

  /** The longest path that the JDK binds or connects to; Linux itself would take one byte more. */
  public static final int MAX_SOCKET_BYTES = 106;

  public FrontSettings {
    if (socket != null) {
      checkSocket(socket);
    }
    check(socket != null || workspaces.isEmpty(), "socket", "is needed to serve workspaces");
    check(poll.toMillis() > 0, "poll", "must be at least 1ms");
    check(timeout.toMillis() > 0, "timeout", "must be at least 1ms");
  }

  /** Returns the path, or throws if a control socket cannot be there. */
  public static Path checkSocket(Path socket) {
    int bytes = socket.toString().getBytes(StandardCharsets.UTF_8).length;
    check(socket.isAbsolute(), "socket", "must be an absolute path");
    check(
        bytes <= MAX_SOCKET_BYTES,
        "socket",
        "has " + bytes + " bytes; a Unix socket's path may have " + MAX_SOCKET_BYTES);
    return socket;
  }
}
