package cli.sandbox;

import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import plane.Admin;
import plane.install.Installer;
import settings.Settings.ProviderKind;
import settings.text.Names;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** The objects of {@code k8s/examples}, each in the workspace that its namespace names. */
final class Examples {
  /** An example's workspace, kind and name, and where to read it. */
  record Example(String path, String kind, String name, String root, String url) {}

  private final Admin admin;
  private final Installer installer;
  private final ProviderKind provider;
  private final Path folder;
  private final Map<String, String> roots = new HashMap<>();
  private final List<Example> applied = new ArrayList<>();

  Examples(Admin admin, Installer installer, ProviderKind provider, Path folder) {
    this.admin = admin;
    this.installer = installer;
    this.provider = provider;
    this.folder = folder;
  }

  /** Creates what is missing. What the user has edited since an earlier start stays. */
  void apply() {
    for (ObjectNode manifest : Admin.manifests(folder)) {
      ObjectNode metadata = manifest.withObjectProperty("metadata");
      String path = Names.pathOf(metadata.path("namespace").asString());
      if (provider == ProviderKind.KCP) {
        metadata.remove("namespace");
      }
      String root = rootOf(path);
      String name = metadata.path("name").asString();
      String url = admin.collection(root, manifest) + "/" + name;
      if (admin.create(root, manifest) && manifest.has("status")) {
        // It stands in for a controller that is not part of Tenure.
        admin.send(
            HttpMethod.PATCH, url + "/status", Json.object().set("status", manifest.get("status")));
      }
      applied.add(new Example(path, manifest.path("kind").asString(), name, root, url));
    }
  }

  List<Example> ofKind(String kind) {
    return applied.stream().filter(example -> example.kind().equals(kind)).toList();
  }

  JsonNode read(Example example) {
    return admin.find(example.url()).orElse(Json.object());
  }

  private String rootOf(String path) {
    String known = roots.get(path);
    if (known != null) {
      return known;
    }
    String parent = path.substring(0, path.lastIndexOf(':'));
    if (!parent.equals("root")) {
      rootOf(parent);
    }
    String root = installer.workspace(path);
    roots.put(path, root);
    return root;
  }
}
