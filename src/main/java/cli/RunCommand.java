package cli;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import settings.Address;
import settings.Settings;
import verticles.Tenure;

/** {@code tenure run}. */
@Command(name = "run", description = "Run the operator.")
final class RunCommand implements Runnable {
  @Mixin private ConfigOption config = new ConfigOption();
  @Mixin private LogOptions logs = new LogOptions();

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "Default: KUBECONFIG, ~/.kube/config or the pod's service account.")
  private @Nullable Path kubeconfig;

  @Override
  public void run() {
    logs.apply();

    Settings settings = config.load();
    Vertx vertx = Standalone.vertx();
    Tenure tenure = new Tenure(vertx, settings);
    if (kubeconfig != null) {
      tenure.kubeconfig(kubeconfig);
    }
    String deployment = vertx.deployVerticle(tenure).await();
    LoggerFactory.getLogger(RunCommand.class)
        .info(
            "Running; probes, metrics and the live page are at http://{}",
            new Address(
                requireNonNull(settings.http().listen()).host(), tenure.httpPort().orElseThrow()));
    Standalone.runUntilSignal(
        () -> {
          markArchive(tenure.ready());
          vertx.undeploy(deployment).await();
        });
  }

  /** Tells the launcher that the class archive which this JVM leaves is of a real run. */
  private static void markArchive(boolean ready) {
    String marker = System.getProperty("tenure.archive.ready");
    try {
      if (ready && marker != null) {
        Files.writeString(Path.of(marker), "");
      }
    } catch (IOException e) {
      LoggerFactory.getLogger(RunCommand.class)
          .debug("The next start will be without a class archive", e);
    }
  }
}
