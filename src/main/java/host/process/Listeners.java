package host.process;

import api.HostProcess.Listener;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import util.PrivateFiles;

/** Finds the ports that processes listen on. One instance reads the kernel's tables once. */
final class Listeners {
  static final String LOOPBACK = "127.0.0.1";

  private static final String LISTENING = "0A";

  /** 127.0.0.1 and the wildcards, plain and IPv4-mapped, as a little-endian kernel prints them. */
  private static final Set<String> REACHABLE =
      Set.of(
          "0100007F",
          "00000000",
          "0".repeat(32),
          "0000000000000000FFFF00000100007F",
          "0000000000000000FFFF000000000000");

  private @Nullable Map<String, Integer> portsBySocket;

  static List<Listener> describe(List<Integer> ports) {
    return ports.stream()
        .map(port -> new Listener(ports.size() == 1 ? "tcp" : "tcp-" + port, LOOPBACK + ":" + port))
        .toList();
  }

  /** The ports, ascending, at which the process itself can be reached on 127.0.0.1. */
  List<Integer> portsOf(long pid) throws IOException {
    SortedSet<Integer> ports = new TreeSet<>();
    for (String socket : socketsOf(pid)) {
      Integer port = table().get(socket);
      if (port != null) {
        ports.add(port);
      }
    }
    return List.copyOf(ports);
  }

  private static List<String> socketsOf(long pid) {
    try {
      return PrivateFiles.list(Proc.of(pid).resolve("fd")).stream()
          .map(Listeners::target)
          .filter(target -> target.startsWith("socket:"))
          .toList();
    } catch (IOException | UncheckedIOException endedOrHidden) {
      return List.of();
    }
  }

  private static String target(Path descriptor) {
    try {
      return Files.readSymbolicLink(descriptor).toString();
    } catch (IOException closedMeanwhile) {
      return "";
    }
  }

  private Map<String, Integer> table() throws IOException {
    if (portsBySocket == null) {
      Map<String, Integer> found = new HashMap<>();
      for (Path file : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
        // Without IPv6 there is no tcp6.
        try (Stream<String> rows = Files.exists(file) ? Files.lines(file) : Stream.empty()) {
          rows.filter(row -> row.contains(" " + LISTENING + " ")).forEach(row -> add(row, found));
        }
      }
      portsBySocket = found;
    }
    return portsBySocket;
  }

  private static void add(String row, Map<String, Integer> found) {
    String[] columns = row.strip().split(" +", -1);
    String[] local = columns[1].split(":", -1);
    if (columns[3].equals(LISTENING) && REACHABLE.contains(local[0])) {
      found.put("socket:[" + columns[9] + "]", Integer.parseInt(local[1], 16));
    }
  }
}
