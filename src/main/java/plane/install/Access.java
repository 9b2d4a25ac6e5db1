package plane.install;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Applies the shipped namespace, account and roles, moved to the config's home namespace. */
final class Access {
  private static final String SHIPPED_HOME = "tenure-system";

  private final String home;
  private final List<String> users;

  /** The users get whatever the shipped ServiceAccount gets. */
  Access(String home, List<String> users) {
    this.home = home;
    this.users = users;
  }

  void apply(Applier applier, String root, ObjectNode shipped) {
    ObjectNode manifest = adapt(shipped);
    if (manifest.has("rules")) {
      applier.apply(root, manifest, live -> withOthersRules(live, manifest));
      return;
    } else if (!manifest.has("subjects")) {
      applier.replace(root, manifest);
      return;
    }
    // Whoever was added by an earlier install, or by hand, stays.
    applier.apply(
        root,
        manifest,
        live -> {
          Set<JsonNode> subjects = new LinkedHashSet<>();
          live.path("subjects").forEach(subjects::add);
          manifest.path("subjects").forEach(subjects::add);
          Applier.overlay(live, manifest).putArray("subjects").addAll(subjects);
          return live;
        });
  }

  /** What a role grants on objects that Tenure does not name, such as one's own export, stays. */
  private static ObjectNode withOthersRules(ObjectNode live, ObjectNode manifest) {
    Set<JsonNode> ours = new HashSet<>();
    manifest.findValues("resourceNames").forEach(names -> names.forEach(ours::add));
    List<JsonNode> kept = new ArrayList<>();
    for (JsonNode rule : live.path("rules")) {
      if (!rule.asObject().withArrayProperty("resourceNames").removeIf(ours::contains).isEmpty()) {
        kept.add(rule);
      }
    }
    Applier.overlay(live, manifest).withArrayProperty("rules").addAll(kept);
    return live;
  }

  ObjectNode adapt(ObjectNode shipped) {
    ObjectNode manifest = shipped.deepCopy();
    if (manifest.path("kind").asString().equals("Namespace")) {
      manifest.withObjectProperty("metadata").put("name", home);
    }
    boolean bindsAccount = manifest.path("subjects").findValue("namespace") != null;
    for (JsonNode holder : manifest.findParents("namespace")) {
      if (holder.path("namespace").asString("").equals(SHIPPED_HOME)) {
        ((ObjectNode) holder).put("namespace", home);
      }
    }
    for (String user : bindsAccount ? users : List.<String>of()) {
      manifest
          .withArrayProperty("subjects")
          .addObject()
          .put("kind", "User")
          .put("apiGroup", "rbac.authorization.k8s.io")
          .put("name", user);
    }
    return manifest;
  }
}
