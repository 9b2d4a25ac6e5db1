package testkit;

import java.io.File;
import java.util.HashSet;
import java.util.Set;
import org.assertj.core.util.Files;
import org.jspecify.annotations.Nullable;
import plane.KcpServer;

/**
 * The {@code kcp} from PATH that one JVM's worlds share. kcp keeps some megabytes for each
 * workspace that it has had, so a long suite would use up the machine's memory. It is therefore
 * replaced from time to time, while no world is open on it.
 */
final class SharedKcp {
  private static final int WORLDS = 30;

  private static @Nullable SharedKcp present;

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(SharedKcp::stop));
  }

  private final File directory = Files.newTemporaryFolder();
  private final KcpServer server = KcpServer.start(directory.toPath(), System.out::println);
  private final KcpTestWorld.Platform platform =
      new KcpTestWorld.Platform(server.adminKubeconfig(), server.operatorKubeconfig());
  private final Set<KcpTestWorld> open = new HashSet<>();
  private int worlds;

  private SharedKcp() {}

  /** The platform for one more world. */
  static synchronized KcpTestWorld.Platform next() {
    if (present != null && present.worlds >= WORLDS && present.open.isEmpty()) {
      present.platform.admin().close();
      stop();
    }
    if (present == null) {
      present = new SharedKcp();
    }
    return present.platform;
  }

  static synchronized void opened(KcpTestWorld world, KcpTestWorld.Platform platform) {
    if (present != null && present.platform.equals(platform)) {
      present.open.add(world);
      present.worlds++;
    }
  }

  static synchronized void closed(KcpTestWorld world) {
    if (present != null) {
      present.open.remove(world);
    }
  }

  private static synchronized void stop() {
    if (present != null) {
      present.server.close();
      Files.delete(present.directory);
      present = null;
    }
  }
}
