package host.process;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Answers {@code /healthz} on loopback with the status code in a file, and notes each answer. */
public final class AnsweringServer {
  private AnsweringServer() {}

  public static void main(String[] arguments) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/healthz",
        exchange -> {
          String code = Files.readString(Path.of(arguments[0]));
          Files.writeString(
              Path.of(arguments[0] + "s"),
              code + "\n",
              StandardOpenOption.CREATE,
              StandardOpenOption.APPEND);
          exchange.sendResponseHeaders(Integer.parseInt(code), -1);
          exchange.close();
        });
    server.start();
  }
}
