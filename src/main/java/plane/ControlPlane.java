package plane;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.PrivateFiles;

/** etcd, kube-apiserver and kube-controller-manager on loopback, with their state in one folder. */
public final class ControlPlane implements AutoCloseable {
  /** The account that the shipped RBAC binds. */
  private static final String OPERATOR = "system:serviceaccount:tenure-system:tenure";

  /**
   * etcd asks for no credentials, so it has sockets in a private folder. Their names need this
   * form.
   */
  private static final String ETCD_SOCKET = "localhost:2379";

  private static final String PEER_SOCKET = "localhost:2380";

  private final Path directory;
  private final Consumer<String> progress;
  private final int port;

  private @Nullable Server etcd;
  private @Nullable Server apiServer;
  private @Nullable Server controllerManager;

  /** Prepares a control plane; one that ran in the folder before keeps its data and its port. */
  public ControlPlane(Path directory, Consumer<String> progress) {
    this.directory = directory.toAbsolutePath();
    this.progress = progress;
    int recorded = Integer.parseInt(keep("port", () -> Integer.toString(Server.freePort())));
    port = Server.isFree(recorded) ? recorded : Server.freePort();
    write("port", Integer.toString(port));
    keep("sa.key", ControlPlane::signingKey);
    write(
        "tokens.csv",
        """
        %s,admin,admin,system:masters
        %s,%s,operator
        %s,tenant,tenant
        """
            .formatted(token("admin"), token("operator"), OPERATOR, token("tenant")));
  }

  /** Starts all three, and returns once the API server is ready. */
  public ControlPlane start() {
    Programs.find("etcd", progress);
    Programs.find("kube-apiserver", progress);
    progress.accept("Starting etcd, kube-apiserver and kube-controller-manager");
    startEtcd();
    startApiServer();
    startControllerManager();
    return this;
  }

  /**
   * Starts the controller manager, or starts it again. Its garbage collector otherwise takes up to
   * half a minute to learn of a new kind.
   */
  public synchronized void startControllerManager() {
    if (controllerManager != null) {
      controllerManager.kill();
    }
    controllerManager =
        run(
            "kube-controller-manager",
            "kube-controller-manager",
            "--kubeconfig=" + kubeconfig("admin"),
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=500",
            "--controllers=garbage-collector-controller,namespace-controller,clusterrole-aggregation-controller");
  }

  /** Starts etcd, or stops it and starts it again on its data. */
  public void startEtcd() {
    startEtcd(data -> {});
  }

  /** The same, handing its data directory to a step in between, such as a backup. */
  public synchronized void startEtcd(Consumer<Path> whileStopped) {
    stop(etcd);
    whileStopped.accept(directory.resolve("etcd"));
    try {
      // An etcd that was killed leaves its sockets, at which the next could not listen.
      Files.deleteIfExists(etcdSocket());
      Files.deleteIfExists(sockets().resolve(PEER_SOCKET));
    } catch (IOException e) {
      throw new IllegalStateException("cannot clear " + sockets() + ": " + e, e);
    }

    etcd =
        run(
            "etcd",
            "etcd",
            "--data-dir=" + directory.resolve("etcd"),
            "--quota-backend-bytes=" + (8L << 30),
            "--listen-client-urls=unix://" + ETCD_SOCKET,
            "--advertise-client-urls=unix://" + ETCD_SOCKET,
            "--listen-peer-urls=unix://" + PEER_SOCKET,
            "--initial-advertise-peer-urls=unix://" + PEER_SOCKET,
            "--initial-cluster=default=unix://" + PEER_SOCKET);
  }

  /** Starts the API server, or kills it and starts it again on its port. */
  public synchronized void startApiServer() {
    if (apiServer != null) {
      apiServer.kill();
    }
    apiServer = launchApiServer(port);
    awaitApiServer(apiServer, port);
  }

  /** Starts one more API server on the same etcd and certificate. The caller closes it. */
  public Server addApiServer(int otherPort) {
    Server other = launchApiServer(otherPort);
    awaitApiServer(other, otherPort);
    return other;
  }

  public int port() {
    return port;
  }

  public Path etcdSocket() {
    return sockets().resolve(ETCD_SOCKET);
  }

  public Server apiServer() {
    return requireNonNull(apiServer, "not started");
  }

  /** The folder with {@code apiserver.crt}, which is also the CA, and {@code apiserver.key}. */
  public Path certificates() {
    return directory.resolve("certs");
  }

  /** The servers' working directory, where etcd's sockets are. */
  private Path sockets() {
    return directory.resolve("sockets");
  }

  /** The bearer token of {@code admin}, {@code operator} or {@code tenant}. */
  public String token(String user) {
    return keep(user + ".token", () -> UUID.randomUUID().toString());
  }

  /** Writes a kubeconfig for one of those users. The admin's is the file {@code kubeconfig}. */
  public Path kubeconfig(String user) {
    return kubeconfig(
        user.equals("admin") ? "kubeconfig" : user + ".kubeconfig",
        user,
        "https://127.0.0.1:" + port);
  }

  /** The same under a given file name, for another address such as a proxy's. */
  public Path kubeconfig(String file, String user, String server) {
    ObjectNode config =
        Json.object()
            .put("apiVersion", "v1")
            .put("kind", "Config")
            .put("current-context", "sandbox");
    config
        .putArray("clusters")
        .addObject()
        .put("name", "sandbox")
        .putObject("cluster")
        .put("server", server)
        .put("certificate-authority", certificates().resolve("apiserver.crt").toString());
    config
        .putArray("users")
        .addObject()
        .put("name", user)
        .putObject("user")
        .put("token", token(user));
    config
        .putArray("contexts")
        .addObject()
        .put("name", "sandbox")
        .putObject("context")
        .put("cluster", "sandbox")
        .put("user", user);
    return write(file, config.toPrettyString());
  }

  @Override
  public synchronized void close() {
    stop(controllerManager);
    // etcd has all that was acknowledged, and a graceful stop would wait for open watches.
    if (apiServer != null) {
      apiServer.kill();
    }
    stop(etcd);
  }

  private Server launchApiServer(int securePort) {
    return run(
        securePort == port ? "kube-apiserver" : "kube-apiserver-" + securePort,
        "kube-apiserver",
        "--etcd-servers=unix://" + ETCD_SOCKET,
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--secure-port=" + securePort,
        "--cert-dir=" + certificates(),
        "--endpoint-reconciler-type=none",
        "--token-auth-file=" + directory.resolve("tokens.csv"),
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=192.168.250.0/24",
        "--service-account-key-file=" + directory.resolve("sa.key"),
        "--service-account-signing-key-file=" + directory.resolve("sa.key"),
        "--service-account-issuer=https://127.0.0.1",
        "--disable-admission-plugins=ServiceAccount");
  }

  private void awaitApiServer(Server server, int securePort) {
    // The certificate is written before the port opens.
    server.awaitReady(() -> !Server.isFree(securePort));
    String url = "https://127.0.0.1:" + securePort;
    try (Admin admin = new Admin(kubeconfig("probe.kubeconfig", "admin", url))) {
      server.awaitReady(() -> admin.answers(url + "/readyz"));
    }
  }

  private Server run(String log, String program, String... arguments) {
    List<String> command = new ArrayList<>(List.of(Programs.find(program, progress).toString()));
    command.addAll(List.of(arguments));
    try {
      return Server.start(
          command, directory.resolve(log + ".log"), PrivateFiles.directory(sockets()));
    } catch (IOException e) {
      throw new IllegalStateException("cannot create " + sockets() + ": " + e, e);
    }
  }

  private static void stop(@Nullable Server server) {
    if (server != null) {
      server.close();
    }
  }

  private String keep(String file, Supplier<String> content) {
    Path path = directory.resolve(file);
    try {
      return Files.readString(Files.exists(path) ? path : write(file, content.get()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Files appear whole and readable by their owner alone: most hold a secret. */
  private Path write(String file, String content) {
    Path path = directory.resolve(file);
    try {
      PrivateFiles.write(path, content.getBytes(UTF_8));
      return path;
    } catch (IOException e) {
      throw new IllegalStateException("cannot write " + path + ": " + e, e);
    }
  }

  private static String signingKey() {
    StringWriter pem = new StringWriter();
    try (JcaPEMWriter writer = new JcaPEMWriter(pem)) {
      writer.writeObject(KeyPairGenerator.getInstance("RSA").generateKeyPair());
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException("cannot make a signing key", e);
    }
    return pem.toString();
  }
}
