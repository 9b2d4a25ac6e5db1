package cli;

import static java.util.Objects.requireNonNullElse;

import cli.sandbox.Sandbox;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import settings.Settings;
import settings.Settings.ProviderKind;
import util.UserDirs;

/** {@code tenure sandbox}. */
@Command(
    name = "sandbox",
    description =
        "Start a local control plane and the operator, apply the examples and show the results.")
final class SandboxCommand implements Runnable {
  @Mixin private LogOptions logs = new LogOptions();

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Where its state is kept. Default: ~/.local/state/tenure-sandbox/PROVIDER.")
  private @Nullable Path directory;

  @Option(
      names = "--provider",
      paramLabel = "NAME",
      description = "kubernetes (the default), or kcp, which must be on PATH.")
  private ProviderKind provider = ProviderKind.KUBERNETES;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "A config whose pools to try: its subnets, ports and history are used.")
  private @Nullable Path config;

  @Override
  public void run() {
    logs.apply();
    Settings pools = config == null ? Settings.defaults() : Settings.load(config);
    Path usual =
        UserDirs.state()
            .resolveSibling("tenure-sandbox")
            .resolve(provider.name().toLowerCase(Locale.ROOT));
    Sandbox sandbox =
        new Sandbox(
            requireNonNullElse(directory, usual).toAbsolutePath().normalize(),
            Main.home(),
            provider,
            System.out::println);
    // This covers a failure or a signal while it starts.
    Thread abort = new Thread(sandbox::close, "tenure-abort");
    Runtime.getRuntime().addShutdownHook(abort);
    sandbox.start(Standalone.vertx(), pools);
    Standalone.runUntilSignal(sandbox::close);
  }
}
