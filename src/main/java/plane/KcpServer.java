package plane;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import plane.install.Installer;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;
import util.Json;
import util.PrivateFiles;

/** A real kcp from PATH, on loopback, with its state in one folder. */
public final class KcpServer implements AutoCloseable {
  /** kcp's unprivileged user, for {@link Installer#users}. */
  public static final String USER = "user";

  private final Path directory;
  private final Server server;

  private KcpServer(Path directory, Server server) {
    this.directory = directory;
    this.server = server;
  }

  public static boolean available() {
    return Programs.onPath("kcp").isPresent();
  }

  /**
   * Starts kcp and returns once it is ready.
   *
   * @throws IllegalArgumentException if there is no {@code kcp} on PATH
   */
  public static KcpServer start(Path folder, Consumer<String> progress) {
    Path program =
        Programs.onPath("kcp")
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "there is no kcp on PATH; get v0.32 from"
                            + " https://github.com/kcp-dev/kcp/releases, or use the provider"
                            + " kubernetes"));
    Path directory = folder.toAbsolutePath();
    Path written = directory.resolve("kcp/admin.kubeconfig");
    progress.accept("Starting " + program);
    try {
      PrivateFiles.directory(directory);
      // Recorded endpoints hold the port, so a restart must use the same one.
      Path port = directory.resolve("kcp.port");
      if (!Files.exists(port)) {
        Files.writeString(port, Integer.toString(Server.freePort()));
      }
      // kcp makes new tokens at each start, and exits if it finds only one of their two files.
      Files.deleteIfExists(written);
      Files.deleteIfExists(directory.resolve("kcp/.admin-token-store"));
      List<String> command =
          List.of(
              program.toString(),
              "start",
              "--root-directory=" + directory.resolve("kcp"),
              "--bind-address=127.0.0.1",
              "--secure-port=" + Files.readString(port).strip(),
              "--embedded-etcd-client-port=" + Server.freePort(),
              "--embedded-etcd-peer-port=" + Server.freePort(),
              "--batteries-included=+user");
      KcpServer kcp = new KcpServer(directory, Server.start(command, directory.resolve("kcp.log")));
      try {
        kcp.server.awaitReady(() -> Files.exists(written) && kcp.isReady());
        return kcp;
      } catch (RuntimeException e) {
        kcp.close();
        throw e;
      }
    } catch (IOException e) {
      throw new IllegalStateException("cannot prepare " + directory + ": " + e, e);
    }
  }

  /** The administrator's kubeconfig, which is the file {@code kubeconfig} in the folder. */
  public Path adminKubeconfig() {
    return kubeconfig("kubeconfig", "root");
  }

  /** The kubeconfig of {@link #USER}. */
  public Path operatorKubeconfig() {
    return kubeconfig("operator.kubeconfig", USER);
  }

  @Override
  public void close() {
    server.close();
  }

  private boolean isReady() {
    try (Admin admin = new Admin(adminKubeconfig())) {
      return admin.answers(admin.api().server() + "/readyz");
    } catch (IllegalArgumentException | JacksonException halfWritten) {
      return false;
    }
  }

  private Path kubeconfig(String file, String context) {
    JsonNode config = YAMLMapper.shared().readTree(directory.resolve("kcp/admin.kubeconfig"));
    try {
      Path path = directory.resolve(file);
      PrivateFiles.write(path, Json.bytes(config.asObject().put("current-context", context)));
      return path;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
