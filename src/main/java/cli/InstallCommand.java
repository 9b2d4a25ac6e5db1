package cli;

import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import kube.ApiException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import plane.Admin;
import plane.install.Installer;
import settings.Settings;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** {@code tenure install}. */
@Command(
    name = "install",
    description = "Install or upgrade Tenure's kinds, home namespace and roles. Safe to repeat.")
final class InstallCommand implements Runnable {
  @Mixin private ConfigOption config = new ConfigOption();
  @Spec private CommandSpec command = CommandSpec.create();

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "An administrator's. Default: KUBECONFIG or ~/.kube/config.")
  private @Nullable Path kubeconfig;

  @Option(
      names = "--provider",
      paramLabel = "NAME",
      description = "kubernetes or kcp. Default: the config's.")
  private Settings.@Nullable ProviderKind provider;

  @Option(
      names = "--user",
      paramLabel = "NAME",
      description = "Give this user the roles of Tenure's ServiceAccount too. May be repeated.")
  private List<String> users = new ArrayList<>();

  @Option(
      names = "--tenant",
      paramLabel = "PATH",
      description =
          "Also create this workspace, such as root:acme, and on kcp bind it and its ancestors to"
              + " the exports. May be repeated.")
  private List<String> tenants = new ArrayList<>();

  @Option(names = "--no-claim", description = "On kcp, do not add the claim on Workspaces.")
  private boolean noClaim;

  @Option(
      names = "--no-root-binding",
      description = "On kcp, bind nothing in root. Tenure must then run as a user.")
  private boolean noRootBinding;

  @Option(
      names = "--print-bindings",
      description = "On kcp, install nothing, and print the bindings for tenants to apply.")
  private boolean printBindings;

  @Option(names = "--dry-run", description = "Say what would change, and change nothing.")
  private boolean dryRun;

  @Override
  public void run() {
    Settings settings = config.load();
    if (provider != null) {
      settings = settings.with("provider", provider);
    }
    if (printBindings && settings.provider() != Settings.ProviderKind.KCP) {
      throw new IllegalArgumentException("--print-bindings is for the provider kcp");
    }
    for (String tenant : tenants) {
      Installer.checkTenant(settings, tenant);
    }
    PrintWriter out = command.commandLine().getOut();
    try (Admin admin = new Admin(kubeconfig)) {
      Installer installer =
          new Installer(admin, settings, Main.home(), out::println)
              .users(users)
              .claim(!noClaim)
              .bindRoot(!noRootBinding)
              .dryRun(dryRun);
      if (printBindings) {
        installer
            .tenantBindings()
            .forEach(one -> out.print(YAMLMapper.shared().writeValueAsString(one)));
        out.flush();
      } else {
        installer.install();
        tenants.forEach(installer::workspace);
      }
    } catch (ApiException e) {
      if (e.code() == 403) {
        throw new IllegalStateException(e.getMessage() + "; install as an administrator", e);
      }
      throw e;
    }
  }
}
