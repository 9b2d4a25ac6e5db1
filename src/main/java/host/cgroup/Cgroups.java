package host.cgroup;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserDefinedFileAttributeView;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives processes a cgroup each, below one that is the operator's to fill. It never touches a
 * cgroup that was neither delegated nor named in the config. Confined to the supervisor's thread.
 */
public final class Cgroups {
  private static final Logger LOG = LoggerFactory.getLogger(Cgroups.class);
  private static final Path MOUNT = Path.of("/sys/fs/cgroup");
  private static final int PERIOD_MICROS = 100_000;
  private static final int MAX_TASKS = 512;

  private final @Nullable Path configured;
  private String lastProblem = "";

  public Cgroups(@Nullable Path configured) {
    this.configured = configured;
  }

  /**
   * Puts a process that has not begun its work into a cgroup of its own, and sets the limits there.
   * Returns whether memory and CPU are both limited; if not, the log has the cause, once.
   */
  public boolean confine(String name, long pid, long memoryBytes, int cpuPercent) {
    try {
      Path root = root().orElseThrow(() -> new IOException("no cgroup v2 is delegated to it"));
      Path group = Files.createDirectories(group(root, name));
      Files.writeString(group.resolve("cgroup.procs"), Long.toString(pid));
      Files.writeString(root.resolve("cgroup.subtree_control"), "+cpu +memory +pids");
      Files.writeString(group.resolve("memory.max"), Long.toString(memoryBytes));
      Files.writeString(
          group.resolve("cpu.max"), (long) cpuPercent * PERIOD_MICROS / 100 + " " + PERIOD_MICROS);
      Files.writeString(group.resolve("pids.max"), Integer.toString(MAX_TASKS));
      // A kernel without swap has no such file.
      if (Files.exists(group.resolve("memory.swap.max"))) {
        Files.writeString(group.resolve("memory.swap.max"), "0");
      }
      return true;
    } catch (IOException e) {
      if (!String.valueOf(e.getMessage()).equals(lastProblem)) {
        lastProblem = String.valueOf(e.getMessage());
        LOG.info(
            "The operator cannot limit servers by the cpu, memory and pids controllers: {}",
            lastProblem);
      }
      return false;
    }
  }

  /** Removes the cgroup of a process that has ended, if it had one. */
  public void release(String name) throws IOException {
    Optional<Path> root = root();
    if (root.isPresent()) {
      Files.deleteIfExists(group(root.get(), name));
    }
  }

  private Optional<Path> root() throws IOException {
    return configured != null
        ? Optional.of(configured).filter(root -> Files.exists(root.resolve("cgroup.procs")))
        : delegated(MOUNT, Files.readAllLines(Path.of("/proc/self/cgroup")));
  }

  /**
   * The parent of the subgroup {@code operator}, if the operator runs there and systemd has marked
   * the parent as delegated. A cgroup that holds a process cannot pass controllers on, and the
   * parent of any other may be delegated to someone else.
   */
  static Optional<Path> delegated(Path mount, List<String> membership) {
    return membership.stream()
        .filter(line -> line.matches("0::/.+/operator"))
        .map(line -> requireNonNull(mount.resolve(line.substring("0::/".length())).getParent()))
        .filter(Cgroups::isMarked)
        .findFirst();
  }

  private static boolean isMarked(Path group) {
    try {
      return Files.getFileAttributeView(group, UserDefinedFileAttributeView.class)
          .list()
          .contains("delegate");
    } catch (IOException noAttributes) {
      return false;
    }
  }

  private static Path group(Path root, String name) {
    return root.resolve("process-" + name);
  }
}
