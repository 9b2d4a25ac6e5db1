package testkit;

import cli.sandbox.Admin;
import cli.sandbox.ControlPlane;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The one control plane of a test run, with Tenure's CRDs and roles installed. */
public final class SharedPlane {
  private static SharedPlane instance;

  private final Path directory;
  private final ControlPlane plane;
  private final Admin admin;

  private SharedPlane() throws IOException {
    directory = Files.createTempDirectory("tenure-test");
    plane = new ControlPlane(directory, System.out::println);
    Runtime.getRuntime().addShutdownHook(new Thread(this::remove));
    plane.start();
    admin = new Admin(plane.kubeconfig("admin"));
    install(admin);
  }

  /** Starts it on first use. It stops when the JVM ends. */
  public static synchronized SharedPlane get() {
    if (instance == null) {
      try {
        instance = new SharedPlane();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return instance;
  }

  /** Installs the shipped CRDs and roles, and waits until every kind is served. */
  public static void install(Admin admin) {
    String server = admin.api().server();
    List<ObjectNode> crds = shipped("crds");
    Stream.concat(crds.stream(), shipped("rbac").stream())
        .forEach(manifest -> admin.create(server, manifest));
    for (JsonNode crd : crds) {
      JsonNode spec = crd.path("spec");
      String url =
          server
              + "/apis/"
              + spec.path("group").asString()
              + "/v1alpha1/"
              + spec.at("/names/plural").asString();
      admin.waitUntil(url, () -> admin.answers(url));
    }
  }

  /** The manifests in a folder of {@code k8s/kubernetes}, which the test jar carries too. */
  public static List<ObjectNode> shipped(String folder) {
    try {
      URI location = SharedPlane.class.getResource("k8s/" + folder).toURI();
      if (!location.getScheme().equals("jar")) {
        return Admin.manifests(Path.of(location));
      }
      try (var jar = java.nio.file.FileSystems.newFileSystem(location, Map.of())) {
        return Admin.manifests(jar.provider().getPath(location));
      }
    } catch (IOException | java.net.URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  public ControlPlane plane() {
    return plane;
  }

  public Admin admin() {
    return admin;
  }

  private void remove() {
    plane.close();
    deleteTree(directory);
  }

  static void deleteTree(Path root) {
    try (Stream<Path> files = Files.walk(root)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
