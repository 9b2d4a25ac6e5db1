package host.front;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The sockets that keep held ports. Binding never waits, so this runs on the event loop. */
final class Holds {
  private static final Logger LOG = LoggerFactory.getLogger(Holds.class);

  private final Map<Long, SocketChannel> bound = new HashMap<>();

  /** Binds a port that the system chooses and that is not among the recorded ones. */
  long reserve(Collection<Long> recorded) throws IOException {
    long port;
    do {
      // The system may pick a recorded port that is not bound yet. That one stays with its hold.
      port = bind(0);
    } while (recorded.contains(port));
    return port;
  }

  /** Binds those of the ports that are not bound yet and are free now. */
  void retake(Collection<Long> recorded) {
    for (long port : recorded) {
      try {
        if (!bound.containsKey(port)) {
          bind((int) port);
        }
      } catch (IOException busy) {
        LOG.debug("Held port {} is not bound yet: {}", port, busy.getMessage());
      }
    }
  }

  /** Frees every port but these. */
  void keepOnly(Collection<Long> recorded) {
    Set<Long> dropped = new HashSet<>(bound.keySet());
    recorded.forEach(dropped::remove);
    for (long port : dropped) {
      try {
        requireNonNull(bound.remove(port)).close();
      } catch (IOException e) {
        LOG.warn("Held port {} was not freed: {}", port, e.getMessage());
      }
    }
  }

  /**
   * Without SO_REUSEADDR the bind proves that the port is free. Setting it afterwards lets a server
   * that names the port listen there, while the system still gives it to nobody else.
   */
  private long bind(int port) throws IOException {
    SocketChannel socket = SocketChannel.open();
    try {
      socket.bind(new InetSocketAddress(port)).setOption(StandardSocketOptions.SO_REUSEADDR, true);
      long chosen = socket.socket().getLocalPort();
      bound.put(chosen, socket);
      return chosen;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }
}
