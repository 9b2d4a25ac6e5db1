package cli;

import static java.util.Objects.requireNonNull;

import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;
import settings.Settings;

/** {@code tenure check}. */
@Command(name = "check", description = "Validate a config file and print the effective config.")
final class CheckCommand implements Runnable {
  @Mixin private ConfigOption config = new ConfigOption();
  @Spec private @Nullable CommandSpec spec;

  @Override
  public void run() {
    Settings settings = config.load();
    PrintWriter out = requireNonNull(spec).commandLine().getOut();
    out.print(settings.with("stateDir", settings.stateDirectory()).toYaml());
    out.flush();
  }
}
