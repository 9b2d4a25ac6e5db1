package faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import plane.Admin;
import plane.KcpServer;
import plane.Server;
import support.ApiProxy;
import support.KcpWorld;

/** The {@code kcp} from PATH on an etcd of its own, with tokens that outlast its restarts. */
final class KcpServers extends Servers {
  private final int port = Server.freePort();
  private final String url = "https://127.0.0.1:" + port;
  private final Path certificates;
  private final KcpWorld world;

  /** All replicas find one address for the virtual workspaces, so they share its proxy. */
  private final ApiProxy virtual;

  private Server kcp;
  private int starts;

  KcpServers(Path directory) throws IOException {
    super(directory);
    assertThat(KcpServer.available()).as("there is a kcp on PATH").isTrue();
    certificates = plane.certificates();
    Files.writeString(
        directory.resolve("kcp-tokens.csv"),
        "%s,admin,admin,system:kcp:admin\n%s,%s,operator\n"
            .formatted(plane.token("admin"), plane.token("operator"), KcpServer.USER));
    plane.startEtcd();
    startApiServer();
    world = KcpWorld.on(kubeconfig("admin", url), kubeconfig("operator", url));
    virtual = world.closing(new ApiProxy(url, certificates, this::kubeconfig));
  }

  @Override
  public KcpWorld world() {
    return world;
  }

  @Override
  ApiProxy newProxy() {
    ApiProxy proxy = world.closing(new ApiProxy(url, certificates, this::kubeconfig));
    proxy.redirect(seen -> seen.has("/apiexportendpointslices") || seen.has("/shards"), virtual);
    return proxy;
  }

  @Override
  ApiProxy proxyFor(String resource, ApiProxy own) {
    return resource.equals("/subnetleases") || resource.equals("/portleases") ? virtual : own;
  }

  @Override
  void killApiServer() {
    kcp.kill();
  }

  @Override
  void startApiServer() {
    try {
      // kcp makes tokens of its own at each start, and exits if it finds only one of their two
      // files.
      Files.deleteIfExists(certificates.resolve("admin.kubeconfig"));
      Files.deleteIfExists(certificates.resolve(".admin-token-store"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    kcp =
        Server.start(
            List.of(
                "kcp",
                "start",
                "--root-directory=" + certificates,
                "--bind-address=127.0.0.1",
                "--secure-port=" + port,
                "--etcd-servers=unix://" + plane.etcdSocket(),
                "--token-auth-file=" + directory.resolve("kcp-tokens.csv")),
            directory.resolve("kcp-" + ++starts + ".log"));
    kcp.awaitReady(() -> Files.exists(certificates.resolve("admin.kubeconfig")));
    awaitReady();
  }

  @Override
  void awaitReady() {
    try (Admin admin = new Admin(kubeconfig("admin", url))) {
      kcp.awaitReady(() -> admin.answers(url + "/readyz"));
    }
  }

  private Path kubeconfig(String user, String server) {
    return plane.kubeconfig(
        user + "-" + URI.create(server).getPort() + ".kubeconfig", user, server);
  }

  @Override
  public void close() throws Exception {
    try (plane) {
      world.close();
    } finally {
      kcp.kill();
    }
  }
}
