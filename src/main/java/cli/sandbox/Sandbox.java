package cli.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import host.front.Front;
import host.front.FrontClient;
import host.process.RecordedProcesses;
import io.vertx.core.Deployable;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import plane.Admin;
import plane.ControlPlane;
import plane.KcpServer;
import plane.Programs;
import plane.Server;
import plane.install.Installer;
import settings.Address;
import settings.FrontSettings;
import settings.HttpSettings;
import settings.Settings;
import settings.Settings.ProviderKind;
import util.PrivateFiles;
import verticles.Tenure;

/**
 * Everything that {@code tenure sandbox} starts, in order, so that it can be stopped in reverse.
 */
public final class Sandbox implements AutoCloseable {
  private static final Duration PROCESS_GRACE = Duration.ofSeconds(3);

  private record Plane(Path adminKubeconfig, Path operatorKubeconfig, List<String> operators) {}

  private final Path directory;
  private final Path home;
  private final ProviderKind provider;
  private final Consumer<String> out;
  private final Deque<AutoCloseable> started = new ConcurrentLinkedDeque<>();

  /** {@code home} is the folder that holds {@code k8s/}. */
  public Sandbox(Path directory, Path home, ProviderKind provider, Consumer<String> out) {
    this.directory = directory;
    this.home = home;
    this.provider = provider;
    this.out = out;
  }

  /**
   * Returns once the examples have settled and have been shown.
   *
   * @param pools only its pools and history are used, since the rest is about another host
   */
  public void start(Vertx vertx, Settings pools) {
    try {
      lock();
      Plane plane = startPlane();
      Path bao = Programs.onPath("bao").orElseGet(() -> Programs.find("vault", out));
      Path kubectl = Programs.find("kubectl", out);
      Admin admin = keep(new Admin(plane.adminKubeconfig()));
      Path socket = socketPath();
      Settings settings = settings(pools, bao, socket);
      Files.writeString(
          directory.resolve("tenure.yaml"),
          "# Written again at each start of the sandbox.\n" + settings.toYaml());

      out.accept("Installing Tenure's kinds and roles");
      Installer installer =
          new Installer(admin, settings, home, line -> {}).users(plane.operators());
      installer.install();
      out.accept("Applying " + home.resolve("k8s/examples"));
      Examples examples = new Examples(admin, installer, provider, home.resolve("k8s/examples"));
      examples.apply();

      out.accept("Starting the front and the operator, with only the operator's own roles");
      deploy(
          vertx, new Front(new Address("127.0.0.1", 0), socket, directory.resolve("front.json")));
      new FrontClient(vertx, socket).set(URI.create(admin.api().server()).getAuthority()).await();
      started.push(() -> RecordedProcesses.stopAll(settings.stateDirectory(), PROCESS_GRACE));
      Tenure tenure = new Tenure(vertx, settings).kubeconfig(plane.operatorKubeconfig());
      deploy(vertx, tenure);
      admin.waitUntil("the operator", tenure::ready);
      new Tour(admin, provider, examples, out)
          .show(
              kubectl,
              plane.adminKubeconfig(),
              home.resolve("tenure"),
              requireNonNull(settings.http().listen()));
    } catch (IOException e) {
      throw new IllegalStateException("cannot use " + directory + ": " + e, e);
    }
  }

  /** Stops all that was started, whatever fails on the way. */
  @Override
  public synchronized void close() {
    for (AutoCloseable part = started.poll(); part != null; part = started.poll()) {
      try {
        part.close();
      } catch (Exception e) {
        System.err.println("tenure: while stopping: " + e);
      }
    }
  }

  private void lock() throws IOException {
    PrivateFiles.directory(directory);
    FileChannel file =
        keep(
            FileChannel.open(
                directory.resolve("sandbox.lock"),
                StandardOpenOption.CREATE,
                StandardOpenOption.WRITE));
    if (file.tryLock() == null) {
      throw new IllegalStateException(
          "a sandbox is running in " + directory + " already; stop it, or pass another --dir");
    }
  }

  private Plane startPlane() {
    if (provider == ProviderKind.KCP) {
      KcpServer kcp = keep(KcpServer.start(directory, out));
      return new Plane(kcp.adminKubeconfig(), kcp.operatorKubeconfig(), List.of(KcpServer.USER));
    }
    ControlPlane plane = keep(new ControlPlane(directory, out)).start();
    return new Plane(plane.kubeconfig("admin"), plane.kubeconfig("operator"), List.of());
  }

  private Settings settings(Settings pools, Path bao, Path socket) {
    Address usual = HttpSettings.COMMAND_DEFAULT;
    return Settings.defaults()
        .with("provider", provider)
        .with("subnets", pools.subnets())
        .with("ports", pools.ports())
        .with("history", pools.history())
        .with("stateDir", directory.resolve("state"))
        .with(
            "http.listen",
            Server.isFree(usual.port()) ? usual : new Address(usual.host(), Server.freePort()))
        .with("timeouts.shutdown", Duration.ofSeconds(2))
        .with("front", Map.of("socket", socket, "workspaces", List.of("root:*")))
        .with("openbao.executable", bao)
        .with("openbao.workspaces", List.of("root:*"));
  }

  private Path socketPath() throws IOException {
    Path socket = directory.resolve("front.sock");
    if (socket.toString().getBytes(UTF_8).length <= FrontSettings.MAX_SOCKET_BYTES) {
      return socket;
    }
    Path shorter = Files.createTempDirectory("tenure");
    started.push(() -> PrivateFiles.delete(shorter));
    return shorter.resolve("front.sock");
  }

  private void deploy(Vertx vertx, Deployable verticle) {
    String id = vertx.deployVerticle(verticle).await();
    started.push(() -> vertx.undeploy(id).await(4, TimeUnit.SECONDS));
  }

  private <C extends AutoCloseable> C keep(C part) {
    started.push(part);
    return part;
  }
}
