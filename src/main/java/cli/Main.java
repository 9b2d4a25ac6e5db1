package cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import alloc.pages.LedgerException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import kube.client.Failures;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.HelpCommand;
import picocli.CommandLine.ScopeType;

/** Parses the command line. Exit codes: 0, 1 for a failure, 2 for bad usage or config. */
@Command(
    name = "tenure",
    description = "An operator for platforms with many tenant workspaces.",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    versionProvider = Main.Version.class,
    usageHelpWidth = 100,
    synopsisSubcommandLabel = "COMMAND")
public final class Main {
  private static final List<Class<?>> COMMANDS =
      List.of(
          SandboxCommand.class,
          InstallCommand.class,
          UninstallCommand.class,
          RunCommand.class,
          CheckCommand.class,
          FrontCommand.class,
          PoolsCommand.class,
          WhoCommand.class,
          ImportCommand.class,
          FreeKeptCommand.class,
          ExplainCommand.class,
          OpenBaoCommand.class,
          HelpCommand.class);

  private Main() {}

  public static void main(String[] arguments) {
    // Unconfigured, the log back end would print debug lines into every command's output.
    new LogOptions().apply();
    String first = arguments.length == 0 ? "" : arguments[0];
    if (first.equals("run")) {
      Preload.start();
    }
    // Reading a command's options takes a while, so the others are left out if it is named.
    List<Class<?>> named =
        COMMANDS.stream()
            .filter(command -> command != HelpCommand.class)
            .filter(command -> command.getAnnotation(Command.class).name().equals(first))
            .toList();
    // Without a locale the JVM would write a question mark for each letter outside ASCII.
    PrintWriter out = new PrintWriter(System.out, true, UTF_8);
    System.exit(commandLine(named.isEmpty() ? COMMANDS : named).setOut(out).execute(arguments));
  }

  /** The command, for a caller that wants its exit code and output. */
  public static CommandLine commandLine() {
    return commandLine(COMMANDS);
  }

  private static CommandLine commandLine(List<Class<?>> commands) {
    CommandLine line = new CommandLine(new Main());
    commands.forEach(line::addSubcommand);
    return line.setCaseInsensitiveEnumValuesAllowed(true)
        .setExpandAtFiles(false)
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> {
              command.getErr().println("tenure: " + adviceOn(failure));
              LoggerFactory.getLogger(Main.class).debug("In full", failure);
              return failure instanceof IllegalArgumentException ? 2 : 1;
            });
  }

  private static String adviceOn(Exception failure) {
    return failure instanceof LedgerException broken
        ? "the ledger page " + broken.page() + " must be mended: " + broken.getMessage()
        : Failures.advice(failure);
  }

  /** The folder that the launcher is in, which holds {@code k8s/} and {@code config/}. */
  public static Path home() {
    return Path.of(System.getProperty("tenure.home", "")).toAbsolutePath();
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "tenure "
            + requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "(unpackaged)")
      };
    }
  }
}
