package manifests;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** The shapes of roles and their bindings. */
final class Rbac {
  /** The account that {@code tenure install} makes. */
  static final String INSTALLED_ACCOUNT = "tenure";

  private static final String GROUP = "rbac.authorization.k8s.io";

  private Rbac() {}

  /** An object that is cluster-scoped if the namespace is empty. */
  static ObjectNode object(String apiVersion, String kind, String namespace, String name) {
    ObjectNode object = Json.object().put("apiVersion", apiVersion).put("kind", kind);
    ObjectNode metadata = object.putObject("metadata").put("name", name);
    if (!namespace.isEmpty()) {
      metadata.put("namespace", namespace);
    }
    return object;
  }

  static ObjectNode account(String namespace, String name) {
    return Json.object()
        .put("kind", "ServiceAccount")
        .put("name", name)
        .put("namespace", namespace);
  }

  static ObjectNode group(String name) {
    return Json.object().put("kind", "Group").put("apiGroup", GROUP).put("name", name);
  }

  static ObjectNode rule(String group, String resource, List<String> verbs) {
    ObjectNode rule = Json.object();
    rule.putArray("apiGroups").add(group);
    rule.putArray("resources").add(resource);
    return rule.set("verbs", Json.tree(verbs));
  }

  /** One rule for each resource, in an order that does not depend on that of the needs. */
  static List<ObjectNode> rules(List<Need> needs) {
    Map<String, List<Need>> byResource =
        needs.stream()
            .collect(
                groupingBy(
                    need -> need.kind().group() + " " + need.resource(), TreeMap::new, toList()));
    return byResource.values().stream()
        .map(same -> rule(same.get(0).kind().group(), same.get(0).resource(), Need.verbsOf(same)))
        .toList();
  }

  /** A Role and its binding, or without a namespace a ClusterRole; nothing without rules. */
  static List<ObjectNode> grant(
      String namespace, String name, List<ObjectNode> rules, ObjectNode subject) {
    String kind = namespace.isEmpty() ? "ClusterRole" : "Role";
    ObjectNode role = object(GROUP + "/v1", kind, namespace, name);
    rules.forEach(rule -> role.withArrayProperty("rules").add(rule.deepCopy()));
    ObjectNode binding = object(GROUP + "/v1", kind + "Binding", namespace, name);
    binding.putObject("roleRef").put("apiGroup", GROUP).put("kind", kind).put("name", name);
    binding.putArray("subjects").add(subject.deepCopy());
    return rules.isEmpty() ? List.of() : List.of(role, binding);
  }
}
