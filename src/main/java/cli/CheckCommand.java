package cli;

import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;
import settings.Settings;

/** {@code tenure check}. */
@Command(name = "check", description = "Validate a config file and print the effective config.")
final class CheckCommand implements Runnable {
  @Mixin private ConfigOption config = new ConfigOption();
  @Spec private CommandSpec command = CommandSpec.create();

  @Override
  public void run() {
    Settings settings = config.load();
    PrintWriter out = command.commandLine().getOut();
    out.print(settings.with("stateDir", settings.stateDirectory()).toYaml());
    out.flush();
  }
}
