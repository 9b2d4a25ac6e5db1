package plane;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import util.UserDirs;

/** Finds servers on PATH or in the user's cache, and installs missing ones from conda-forge. */
public final class Programs {
  /** The package of Firefox does not name the libraries that it needs. */
  private static final String BROWSER = "firefox=157 geckodriver gtk3 alsa-lib";

  /** The packages that give each program. The first of them names their folder. */
  private static final Map<String, String> PACKAGES =
      Map.ofEntries(
          entry("etcd", "etcd"),
          entry("kube-apiserver", "kubernetes-server=1.34"),
          entry("kube-controller-manager", "kubernetes-server=1.34"),
          entry("kubectl", "kubernetes-client=1.34"),
          entry("vault", "vault=2"),
          entry("helm", "kubernetes-helm=4"),
          entry("prometheus", "prometheus"),
          entry("initdb", "postgresql"),
          entry("FirefoxApp/firefox", BROWSER),
          entry("geckodriver", BROWSER));

  private Programs() {}

  public static Optional<Path> onPath(String program) {
    return Pattern.compile(File.pathSeparator)
        .splitAsStream(requireNonNullElse(System.getenv("PATH"), ""))
        .filter(directory -> !directory.isEmpty())
        .map(directory -> Path.of(directory, program).toAbsolutePath())
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst();
  }

  /** Returns a program's path, installing it first if need be and saying so to {@code progress}. */
  public static synchronized Path find(String program, Consumer<String> progress) {
    Optional<Path> present = onPath(program);
    if (present.isPresent()) {
      return present.get();
    }
    String spec = PACKAGES.get(program);
    if (spec == null) {
      throw new IllegalStateException(
          program + " is not on PATH, and conda-forge has no such package");
    }
    Path prefix = UserDirs.cache().resolve(spec.replaceFirst(" .*", "").replace('=', '-'));
    Path installed = prefix.resolve("installed");
    try {
      Files.createDirectories(UserDirs.cache());
      try (FileChannel lock =
          FileChannel.open(
              Path.of(prefix + ".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
        lock.lock();
        if (!Files.exists(installed)) {
          progress.accept("Installing " + spec + " from conda-forge into " + prefix + " (once)");
          install(spec, prefix, progress);
          Files.createFile(installed);
        }
      }
    } catch (IOException e) {
      throw new IllegalStateException(
          "cannot install " + program + " into " + prefix + ": " + e, e);
    }
    return prefix.resolve("bin").resolve(program);
  }

  private static void install(String spec, Path prefix, Consumer<String> progress) {
    Path installer =
        Stream.of("micromamba", "mamba", "conda")
            .flatMap(name -> onPath(name).stream())
            .findFirst()
            .orElseThrow(
                () ->
                    new IllegalStateException(
                        "installing "
                            + spec
                            + " needs micromamba or conda on PATH; or put its programs on PATH"));
    List<String> command =
        new ArrayList<>(
            List.of(
                installer.toString(),
                "create",
                "--yes",
                "--prefix",
                prefix.toString(),
                "--override-channels",
                "--channel",
                "conda-forge"));
    command.addAll(List.of(spec.split(" ", -1)));
    try (Server install = Server.start(command, Path.of(prefix + ".log"))) {
      for (int seconds = 10; !install.endsWithin(Duration.ofSeconds(10)); seconds += 10) {
        progress.accept("  still installing, " + seconds + " s");
      }
      install.requireSuccess();
    }
  }
}
