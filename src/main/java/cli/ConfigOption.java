package cli;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import settings.HttpSettings;
import settings.Settings;

/** The {@code --config} option. */
final class ConfigOption {
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The config file. Default: built-in defaults.")
  private @Nullable Path file;

  /** The settings as the command uses them, which unlike an embedded Tenure always listens. */
  Settings load() {
    Settings settings = file == null ? Settings.defaults() : Settings.load(file);
    return settings.http().listen() == null
        ? settings.with("http.listen", HttpSettings.COMMAND_DEFAULT)
        : settings;
  }
}
