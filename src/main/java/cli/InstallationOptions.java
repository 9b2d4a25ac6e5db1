package cli;

import cli.leases.Installation;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import plane.Admin;
import settings.Settings;

/** The options of the commands that work on what an installation has stored. */
final class InstallationOptions {
  @Mixin private ConfigOption config = new ConfigOption();

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "An administrator's. Default: KUBECONFIG or ~/.kube/config.")
  private @Nullable Path kubeconfig;

  boolean hasKubeconfig() {
    return kubeconfig != null;
  }

  Settings settings() {
    return config.load();
  }

  Installation open() {
    Settings settings = settings();
    return new Installation(new Admin(kubeconfig), settings);
  }
}
