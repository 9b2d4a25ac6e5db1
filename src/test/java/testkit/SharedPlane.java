package testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URISyntaxException;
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

/** The one control plane of a test run, with Tenure's CRDs and roles installed. It is no API. */
public final class SharedPlane {
  private static SharedPlane instance;
  private static Path home;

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
    plane.startControllerManager();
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

  /**
   * Creates those of the objects that are missing, waits until each CRD's kind is served, and says
   * whether any kind is new.
   */
  static boolean install(Admin admin, List<ObjectNode> manifests) {
    String server = admin.api().server();
    boolean newKind = false;
    for (JsonNode manifest : manifests) {
      newKind |= admin.create(server, manifest) && isCrd(manifest);
    }
    for (JsonNode manifest : manifests) {
      JsonNode spec = manifest.path("spec");
      if (isCrd(manifest)) {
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
    return newKind;
  }

  private static boolean isCrd(JsonNode manifest) {
    return manifest.path("kind").asString().equals("CustomResourceDefinition");
  }

  /** The manifests in a folder of {@code k8s/kubernetes}. */
  public static List<ObjectNode> shipped(String folder) {
    return Admin.manifests(home().resolve("k8s/kubernetes").resolve(folder));
  }

  /** The folder that holds the kit's copy of {@code k8s/}, which may be inside its jar. */
  static synchronized Path home() {
    if (home == null) {
      try {
        URI location = SharedPlane.class.getResource("k8s/kubernetes").toURI();
        if (location.getScheme().equals("jar")) {
          FileSystems.newFileSystem(location, Map.of());
        }
        home = Path.of(location).getParent().getParent();
      } catch (IOException | URISyntaxException e) {
        throw new IllegalStateException(e);
      }
    }
    return home;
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
