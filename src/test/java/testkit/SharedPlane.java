package testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import plane.Admin;
import plane.ControlPlane;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.PrivateFiles;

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
    install(admin, shipped("crds"));
    install(admin, shipped("rbac"));
  }

  /** Creates those of the objects that are missing, and waits until each CRD's kind is served. */
  static void install(Admin admin, List<ObjectNode> manifests) {
    String server = admin.api().server();
    manifests.forEach(manifest -> admin.create(server, manifest));
    for (JsonNode manifest : manifests) {
      JsonNode spec = manifest.path("spec");
      if (manifest.path("kind").asString().equals("CustomResourceDefinition")) {
        for (JsonNode version : spec.path("versions")) {
          String url =
              String.join(
                  "/",
                  server,
                  "apis",
                  spec.path("group").asString(),
                  version.path("name").asString(),
                  spec.at("/names/plural").asString());
          admin.waitUntil(url, () -> !version.path("served").asBoolean() || admin.answers(url));
        }
      }
    }
  }

  /** The manifests in a folder of {@code k8s/kubernetes}, which the test jar carries too. */
  public static List<ObjectNode> shipped(String folder) {
    try {
      URI location = SharedPlane.class.getResource("k8s/" + folder).toURI();
      if (!location.getScheme().equals("jar")) {
        return Admin.manifests(Path.of(location));
      }
      try (FileSystem jar = FileSystems.newFileSystem(location, Map.of())) {
        return Admin.manifests(jar.provider().getPath(location));
      }
    } catch (IOException | URISyntaxException e) {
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
    try {
      PrivateFiles.delete(directory);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
