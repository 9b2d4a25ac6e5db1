package standin;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** One workspace's roles and bindings, evaluated for users. */
final class Rbac {
  /** What a maximal permission policy puts before a user's name and groups. */
  static final String POLICY = "apis.kcp.io:binding:";

  private static final String ACCESS = "system:kcp:workspace:access";

  private final Map<String, JsonNode> objects = new ConcurrentHashMap<>();

  /** Notes an object as it was written; with null, that it was deleted. */
  void note(String kind, String namespace, String name, JsonNode object) {
    objects.compute(kind + "/" + namespace + "/" + name, (key, old) -> object);
  }

  boolean admits(String user) {
    return bindings(user, "").anyMatch(one -> one.at("/roleRef/name").asString().equals(ACCESS));
  }

  boolean allows(
      String user, String verb, String group, String resource, String namespace, String name) {
    return bindings(user, namespace)
        .map(binding -> role(binding.path("roleRef"), namespace))
        .flatMap(role -> role.path("rules").valueStream())
        .anyMatch(
            rule ->
                has(rule.path("verbs"), verb)
                    && has(rule.path("apiGroups"), group)
                    && has(rule.path("resources"), resource)
                    && (rule.path("resourceNames").isEmpty()
                        || has(rule.path("resourceNames"), name)));
  }

  private JsonNode role(JsonNode reference, String namespace) {
    String kind = reference.path("kind").asString();
    String key = kind + "/" + (kind.equals("Role") ? namespace : "") + "/";
    return objects.getOrDefault(key + reference.path("name").asString(), Backing.object());
  }

  private Stream<JsonNode> bindings(String user, String namespace) {
    return objects.entrySet().stream()
        .filter(
            entry ->
                entry.getKey().startsWith("ClusterRoleBinding/")
                    || entry.getKey().startsWith("RoleBinding/" + namespace + "/"))
        .map(Map.Entry::getValue)
        .filter(binding -> binding.path("subjects").valueStream().anyMatch(one -> is(one, user)));
  }

  private static boolean is(JsonNode subject, String user) {
    String name = subject.path("name").asString();
    return switch (subject.path("kind").asString()) {
      case "User" -> name.equals(user);
      case "Group" ->
          user.startsWith(POLICY)
              ? name.equals(POLICY + "system:authenticated")
              : name.equals("system:authenticated")
                  || (name.equals("tenure:tenants") && user.equals("tenant"));
      case "ServiceAccount" ->
          user.endsWith(" " + subject.path("namespace").asString() + "/" + name);
      default -> false;
    };
  }

  private static boolean has(JsonNode list, String value) {
    return list.valueStream().map(JsonNode::asString).anyMatch(List.of(value, "*")::contains);
  }
}
