package cli;

import cli.openbao.Erasure;
import cli.openbao.HostServers;
import cli.openbao.Restore;
import io.fabric8.kubernetes.api.model.ConfigMap;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import kube.Kind;
import kube.kcp.Kcp;
import openbao.files.Procedure;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import plane.Admin;
import settings.PathPattern;
import settings.Settings;
import settings.text.Durations;

/** {@code tenure openbao}: the procedures for the servers of this host. */
@Command(
    name = "openbao",
    description = "List, save, restore, rekey and erase this host's OpenBao servers.",
    synopsisSubcommandLabel = "COMMAND")
final class OpenBaoCommand {
  @Spec private CommandSpec command = CommandSpec.create();

  /** A server in service, and how long to wait for it. */
  static final class Target {
    @Mixin private ConfigOption config = new ConfigOption();

    @Parameters(index = "0", paramLabel = "WORKSPACE", description = "Its path, such as root:acme.")
    private String workspace = "";

    @Parameters(index = "1", paramLabel = "NAME", description = "The OpenBaoServer's name.")
    private String name = "";

    @Option(
        names = "--wait",
        paramLabel = "TIME",
        description = "How long to wait for the operator. Default: 5m.")
    private String patience = "5m";
  }

  @Command(description = "Show every server directory, in service or kept.")
  void list(@Mixin ConfigOption config) throws IOException {
    try (HostServers host = new HostServers(config.load())) {
      Terminal.table(
          out(),
          List.of("WORKSPACE", "NAME", "STATE", "RELEASE", "MIB", "SAVED", "DIRECTORY"),
          host.rows());
      out().flush();
    }
  }

  @Command(description = "Take a snapshot now.")
  void snapshot(@Mixin Target target) throws IOException {
    request(Procedure.SNAPSHOT, target, "The snapshot is stored.");
  }

  @Command(description = "Replace the unseal or recovery keys, while the server runs.")
  void rekey(@Mixin Target target) throws IOException {
    request(Procedure.REKEY, target, "The keys are replaced.");
  }

  @Command(name = "rotate-ca", description = "Replace the CA, and every client's and guest's key.")
  void rotateCa(@Mixin Target target) throws IOException {
    request(
        Procedure.ROTATE_CA,
        target,
        "The CA is replaced. Clients and guests get new credentials with the next sync.");
  }

  @Command(description = "Mend Tenure's own login, with a root token from the unseal keys.")
  void recover(@Mixin Target target) throws IOException {
    request(Procedure.RECOVER, target, "Tenure's login is mended, and the root token is revoked.");
  }

  @Command(description = "Bring a server back from a snapshot, on this host or a new one.")
  void restore(
      @Mixin ConfigOption config,
      @Parameters(
              paramLabel = "SNAPSHOT",
              description = "A file, or a server's folder for its newest.")
          Path snapshot,
      @Option(
              names = "--key",
              paramLabel = "FILE",
              description = "The recipient's private key, as PEM.")
          @Nullable Path key,
      @Option(
              names = "--workspace",
              paramLabel = "PATH",
              description = "For another path than it was taken at.")
          @Nullable String workspace,
      @Option(names = "--replace", description = "Set aside the data that the server has.")
          boolean replace)
      throws IOException, InterruptedException {
    try (HostServers host = new HostServers(config.load())) {
      say(
          new Restore(host)
              .run(snapshot, key, workspace == null ? null : pathOf(workspace), replace));
    }
  }

  @Command(description = "Remove the data, keys and snapshots of servers that are out of service.")
  void erase(
      @Mixin ConfigOption config,
      @Parameters(
              index = "0",
              paramLabel = "WORKSPACE",
              description = "A path with all below it, or one server's directory.")
          String workspace,
      @Parameters(
              index = "1",
              arity = "0..1",
              paramLabel = "NAME",
              description = "Only this server at that path.")
          @Nullable String name,
      @Option(
              names = "--kubeconfig",
              paramLabel = "FILE",
              description = "The operator's. Default: KUBECONFIG or ~/.kube/config.")
          @Nullable Path kubeconfig,
      @Option(names = "--yes", description = "Erase. Without this it only shows what would go.")
          boolean yes)
      throws IOException {
    Settings settings = config.load();
    try (HostServers host = new HostServers(settings);
        Admin admin = new Admin(kubeconfig)) {
      String server = admin.api().server();
      String root =
          settings.provider() == Settings.ProviderKind.KCP
              ? Kcp.at(server, settings.kcp().providerWorkspace().path())
              : server;
      Erasure erasure =
          new Erasure(host, admin, root + Kind.of(ConfigMap.class).path(settings.homeNamespace()));
      if (workspace.startsWith("/")) {
        erasure.selectDirectory(Path.of(workspace));
      } else {
        erasure.selectAt(pathOf(workspace), name);
      }
      erasure.describe().forEach(this::say);
      if (erasure.isEmpty()) {
        throw new IllegalStateException("nothing that is out of service is kept there");
      } else if (yes) {
        erasure.run();
      }
      say(yes ? "They are erased." : "Nothing was changed. Add --yes to erase them for good.");
    }
  }

  private void request(Procedure procedure, Target target, String done) throws IOException {
    Duration patience =
        Durations.parse(target.patience)
            .orElseThrow(
                () -> new IllegalArgumentException("--wait takes a time such as 90s or 5m"));
    try (HostServers host = new HostServers(target.config.load())) {
      host.request(procedure, pathOf(target.workspace), target.name, patience);
    }
    say(done);
  }

  private static String pathOf(String typed) {
    PathPattern pattern = PathPattern.parse(typed);
    if (pattern.below()) {
      throw new IllegalArgumentException("name one workspace, without :*");
    }
    return pattern.path();
  }

  private void say(String line) {
    out().println(Terminal.plain(line));
    out().flush();
  }

  private PrintWriter out() {
    return command.commandLine().getOut();
  }
}
