package controllers.openbaoserver;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.Secret;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.SocketAddress;
import io.vertx.core.streams.Pipe;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import support.Commands;
import testkit.World;

/**
 * A program in a network namespace of its own, which has the files of one Secret, as a pod would.
 * Its only way out is a socket that leads to one port of the operator's address, so that no test
 * listens beyond loopback.
 */
final class Workload {
  private static final String SCRIPT =
      """
      cd "$1"; way=$2; url=${3:-$(cat address)}
      call() { curl -sSf --noproxy '*' ${way:+--unix-socket "$way"} --cacert ca.crt --cert tls.crt --key tls.key "$@"; }
      login=$(call -d "{\\"name\\": \\"$(cat role)\\"}" "$url/v1/auth/$(cat mount)/login" 2>&1) || { echo "$login"; exit; }
      token=$(echo "$login" | sed 's/.*"client_token":"\\([^"]*\\)".*/\\1/')
      call -H "X-Vault-Token: $token" "$url/v1/$4"
      """;

  private final Path volume;
  private final Path socket;

  Workload(World world, Secret secret) throws IOException {
    volume = Files.createTempDirectory(world.directory(), "pod");
    socket = volume.resolve("way");
    for (String key : secret.getData().keySet()) {
      Files.writeString(volume.resolve(key), text(secret, key));
    }
    URI address = URI.create(text(secret, "address"));
    NetClient client = world.vertx().createNetClient();
    world
        .vertx()
        .createNetServer()
        .connectHandler(
            inner -> {
              Pipe<Buffer> sent = inner.pipe();
              client
                  .connect(address.getPort(), address.getHost())
                  .onSuccess(sent::to)
                  .onSuccess(outer -> outer.pipeTo(inner));
            })
        .listen(SocketAddress.domainSocketAddress(socket.toString()))
        .await();
  }

  static String text(Secret secret, String key) {
    return new String(Base64.getDecoder().decode(secret.getData().get(key)), UTF_8);
  }

  /** Logs in and reads a path. It gives the answer, or why the login failed. */
  String read(String path) throws IOException {
    return run(socket, "", path);
  }

  /** The same, but it expects the server's certificate to name the host of this URL. */
  String readAt(String url, String path) throws IOException {
    return run(socket, url, path);
  }

  String readWithoutItsWayOut(String path) throws IOException {
    return run("", "", path);
  }

  private String run(Object way, String url, String path) throws IOException {
    return Commands.run(
        volume,
        "unshare",
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        SCRIPT,
        "workload",
        volume,
        way,
        url,
        path);
  }
}
