package faults;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.stream.Stream;
import plane.Admin;
import plane.ControlPlane;
import support.ApiProxy;
import testkit.KubernetesWorld;
import testkit.SharedPlane;
import testkit.World;
import util.PrivateFiles;

/** A control plane of one test's own, on an etcd that can be read, backed up and restored. */
public abstract class Servers implements AutoCloseable {
  final ControlPlane plane;
  final Path directory;

  Servers(Path directory) {
    this.directory = directory;
    plane = new ControlPlane(directory, line -> {});
  }

  /** Those of {@code -Dprovider=real-kcp}, else Kubernetes. */
  static Servers start(Path directory) throws IOException {
    return System.getProperty("provider", "").equals("real-kcp")
        ? new KcpServers(directory)
        : new Kubernetes(directory);
  }

  public abstract World world();

  /** A new proxy for one replica's calls. */
  abstract ApiProxy newProxy();

  /** The proxy that a replica's calls for a resource go through. */
  ApiProxy proxyFor(String resource, ApiProxy own) {
    return own;
  }

  abstract void killApiServer();

  abstract void startApiServer();

  abstract void awaitReady();

  /** Restarts etcd, and keeps a copy of its data from in between. */
  public final void backUpEtcd() {
    plane.startEtcd(data -> copy(data, directory.resolve("backup")));
    awaitReady();
  }

  /** Puts that copy back, runs a step while nothing can write, and starts the API server again. */
  public final void restoreEtcd(Runnable restored) {
    killApiServer();
    plane.startEtcd(data -> copy(directory.resolve("backup"), data));
    restored.run();
    startApiServer();
  }

  private static void copy(Path from, Path to) {
    try (Stream<Path> files = Files.walk(from)) {
      PrivateFiles.delete(to);
      for (Path file : files.toList()) {
        Files.copy(file, to.resolve(from.relativize(file)), StandardCopyOption.COPY_ATTRIBUTES);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** etcd and kube-apiserver. */
  public static final class Kubernetes extends Servers {
    private final Admin admin;
    private final KubernetesWorld world;

    public Kubernetes(Path directory) {
      super(directory);
      admin = new Admin(plane.start().kubeconfig("admin"));
      SharedPlane.install(admin);
      world = new KubernetesWorld(plane, admin);
    }

    @Override
    public KubernetesWorld world() {
      return world;
    }

    @Override
    ApiProxy newProxy() {
      return world.closing(new ApiProxy(plane));
    }

    @Override
    void killApiServer() {
      plane.apiServer().kill();
    }

    @Override
    void startApiServer() {
      plane.startApiServer();
    }

    @Override
    void awaitReady() {
      admin.waitUntil("etcd", () -> admin.answers(admin.api().server() + "/readyz/etcd"));
    }

    @Override
    public void close() throws Exception {
      try (plane;
          admin) {
        world.close();
      }
    }
  }
}
