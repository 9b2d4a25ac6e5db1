package plane.install;

import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import kube.ApiException;
import plane.Admin;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Urls;

/** Makes objects match their manifests, and says what it did. In a dry run it changes nothing. */
final class Applier {
  private static final int ATTEMPTS = 5;

  private final Admin admin;
  private final boolean dryRun;
  private final Consumer<String> progress;

  Applier(Admin admin, boolean dryRun, Consumer<String> progress) {
    this.admin = admin;
    this.dryRun = dryRun;
    this.progress = progress;
  }

  /** The URL of the collection of a manifest whose plural is its kind with an {@code s}. */
  static String collection(String root, JsonNode manifest) {
    String apiVersion = manifest.path("apiVersion").asString();
    String namespace = manifest.at("/metadata/namespace").asString("");
    return root
        + (apiVersion.contains("/") ? "/apis/" : "/api/")
        + apiVersion
        + (namespace.isEmpty() ? "/" : "/namespaces/" + Urls.segment(namespace) + "/")
        + manifest.path("kind").asString().toLowerCase(Locale.ROOT)
        + "s";
  }

  static String name(JsonNode manifest) {
    return manifest.at("/metadata/name").asString();
  }

  static String url(String root, JsonNode manifest) {
    return collection(root, manifest) + "/" + Urls.segment(name(manifest));
  }

  /** Creates the object, or leaves alone the one that exists. */
  void create(String root, ObjectNode manifest) {
    apply(root, manifest, live -> live);
  }

  /** Creates the object, or replaces the fields that the manifest has. */
  void replace(String root, ObjectNode manifest) {
    apply(root, manifest, live -> overlay(live, manifest));
  }

  /** Creates the object, or edits a copy of the live one and writes that under its version. */
  void apply(String root, ObjectNode manifest, UnaryOperator<ObjectNode> edit) {
    for (int attempt = 1; ; attempt++) {
      try {
        JsonNode live = admin.find(url(root, manifest)).orElse(null);
        if (live != null) {
          tell(manifest, update(url(root, manifest), (ObjectNode) live, edit));
        } else if (dryRun) {
          foresee(manifest);
        } else {
          admin.send(HttpMethod.POST, collection(root, manifest), manifest);
          tell(manifest, "created");
        }
        return;
      } catch (ApiException e) {
        if (e.code() != 409 || attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  /** Says that an object would be created, without asking the server. */
  void foresee(JsonNode manifest) {
    tell(manifest, "would be created");
  }

  void tell(JsonNode manifest, String what) {
    progress.accept(manifest.path("kind").asString() + " " + name(manifest) + ": " + what);
  }

  /** The manifest's fields over the live object's. Labels and annotations are merged. */
  static ObjectNode overlay(ObjectNode live, ObjectNode manifest) {
    live.setAll(manifest.deepCopy().without("metadata"));
    for (String map : List.of("/metadata/labels", "/metadata/annotations")) {
      manifest.at(map).forEachEntry((key, value) -> live.withObject(map).set(key, value));
    }
    return live;
  }

  private String update(String url, ObjectNode live, UnaryOperator<ObjectNode> edit) {
    ObjectNode wanted = edit.apply(live.deepCopy());
    if (wanted.equals(live)) {
      return "unchanged";
    }
    // Only the server knows its defaults, so its answer says whether anything differs.
    JsonNode written = admin.send(HttpMethod.PUT, url + (dryRun ? "?dryRun=All" : ""), wanted);
    if (content((ObjectNode) written).equals(content(live))) {
      return "unchanged";
    }
    return dryRun ? "would be updated" : "updated";
  }

  private static JsonNode content(ObjectNode object) {
    ObjectNode copy = object.deepCopy().without("status");
    copy.withObjectProperty("metadata").retain("labels", "annotations");
    return copy;
  }
}
