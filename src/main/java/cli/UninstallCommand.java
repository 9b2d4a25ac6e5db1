package cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import cli.leases.Installation;
import host.process.RecordedProcesses;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import plane.Admin;
import plane.install.Uninstaller;
import replicas.ReplicaLeases;
import replicas.StateLock;
import settings.Settings;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;
import util.PrivateFiles;

/** {@code tenure uninstall}. */
@Command(
    name = "uninstall",
    description =
        "Remove what install and run made. It asks first, and keeps the data unless told otherwise.")
final class UninstallCommand implements Callable<Integer> {
  private static final Duration PROCESS_GRACE = Duration.ofSeconds(30);

  @Mixin private InstallationOptions options = new InstallationOptions();
  @Spec private CommandSpec command = CommandSpec.create();

  @Option(
      names = "--save-to",
      paramLabel = "FILE",
      description = "Where the deleted objects are saved. Default: tenure-objects-TIME.yaml, here.")
  private Path saveTo = Path.of("tenure-objects-" + Instant.now().getEpochSecond() + ".yaml");

  @Option(
      names = "--delete-data",
      description =
          "Save nothing, and delete the ledger and the state directory, with all secrets.")
  private boolean deleteData;

  @Option(names = "--yes", description = "Do not ask.")
  private boolean yes;

  @Option(names = "--dry-run", description = "Say what would be lost, and change nothing.")
  private boolean dryRun;

  @Override
  public Integer call() throws IOException {

    if (!deleteData && Files.exists(saveTo)) {
      throw new IllegalArgumentException(saveTo + " exists; name another file with --save-to");
    }
    try (Installation installation = options.open()) {
      Admin admin = installation.admin();
      Settings given = installation.settings();
      Settings settings =
          installation.onKcp() ? given.with("provider", Settings.ProviderKind.KCP) : given;
      Uninstaller cluster = new Uninstaller(admin, settings, Main.home(), this::say);
      cluster.requireSoleInstallation();
      Optional<JsonNode> host = cluster.hostLease();
      Optional<StateLock> state = lockIfOurs(settings.stateDirectory(), host);
      try {
        Optional<String> elsewhere =
            host.filter(lease -> state.isEmpty()).map(ReplicaLeases::placeOf);
        say("This removes Tenure from " + admin.api().server() + ".");
        announce(cluster.contents().objects(), settings, state.isPresent(), elsewhere);
        if (dryRun || !(yes || confirmed())) {
          say("Nothing was changed.");
          return dryRun ? 0 : 1;
        }
        remove(cluster, settings, state.isPresent(), elsewhere.isPresent());
        return 0;
      } finally {
        if (state.isPresent()) {
          state.get().release();
        }
      }
    }
  }

  /** A state directory that the cluster does not name is another installation's, and is left. */
  private static Optional<StateLock> lockIfOurs(Path directory, Optional<JsonNode> host)
      throws IOException {
    if (host.isEmpty()
        || !StateLock.hasIdentity(directory, host.get().at("/spec/holderIdentity").asString(""))) {
      return Optional.empty();
    }
    Optional<StateLock> lock = StateLock.acquire(directory);
    if (lock.isEmpty()) {
      throw new IllegalStateException("Tenure is running on " + directory + "; stop it first");
    }
    return lock;
  }

  private void announce(
      List<ObjectNode> objects, Settings settings, boolean here, Optional<String> elsewhere) {
    String home = "the ledger in the namespace " + settings.homeNamespace();
    say("It deletes the Deployment, the roles, and these objects with what they own:");
    objects.stream()
        .collect(
            Collectors.groupingBy(
                one -> one.path("kind").asString(), TreeMap::new, Collectors.counting()))
        .forEach((kind, count) -> say("  " + count + " " + kind));
    say(
        objects.isEmpty()
            ? "  none"
            : deleteData ? "They are not saved." : "They are saved first, in " + saveTo + ".");
    say(
        deleteData && elsewhere.isEmpty()
            ? "It deletes " + home + ", for good."
            : "It keeps " + home + ".");
    if (here) {
      say("It stops the host processes and OpenBao servers on this machine.");
      say(
          deleteData
              ? "It deletes "
                  + settings.stateDirectory()
                  + ", with every server's secrets and keys, for good."
              : "It keeps "
                  + settings.stateDirectory()
                  + ", with every server's secrets and keys.");
    }
    elsewhere.ifPresent(
        place ->
            say(
                "The state directory is at "
                    + place
                    + ". Repeat this there, with its --config, to stop its processes."));
    if (settings.provider() == Settings.ProviderKind.KCP) {
      say(
          "The exports and the tenants' bindings stay, since they also serve kinds that others write.");
    } else {
      say("Clusters, MarketNetworks and components stay, since others write them.");
    }
  }

  private boolean confirmed() throws IOException {
    say("Type yes to go on:");
    String answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
    return answer != null && answer.strip().equalsIgnoreCase("yes");
  }

  private void remove(Uninstaller cluster, Settings settings, boolean here, boolean elsewhere)
      throws IOException {
    cluster.stopReplicas();
    // The question may have waited long, so what was announced is not what is saved and deleted.
    Uninstaller.Contents contents = cluster.contents();
    if (!deleteData) {
      save(contents.objects());
    }
    cluster.removeKindsAndRoles(contents);
    if (here) {
      RecordedProcesses.stopAll(settings.stateDirectory(), PROCESS_GRACE);
    }
    if (deleteData && here) {
      PrivateFiles.delete(settings.stateDirectory().toRealPath());
    }
    // The home namespace holds the only proof of which state directory is this installation's.
    if (deleteData && !elsewhere) {
      cluster.removeHome();
    }
    say("Tenure is uninstalled.");
  }

  /** Only its owner can read the file, since a HostProcess's environment may hold secrets. */
  private void save(List<ObjectNode> objects) throws IOException {
    StringBuilder yaml = new StringBuilder();
    for (ObjectNode object : objects) {
      object.withObjectProperty("metadata").remove(List.of("managedFields", "resourceVersion"));
      yaml.append(YAMLMapper.shared().writeValueAsString(object));
    }
    if (!objects.isEmpty()) {
      PrivateFiles.write(saveTo.toAbsolutePath(), yaml.toString().getBytes(UTF_8));
    }
  }

  private void say(String line) {
    command.commandLine().getOut().println(Terminal.plain(line));
  }
}
