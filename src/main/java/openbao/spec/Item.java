package openbao.spec;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * One object that is written with POST and read back with GET. Its body is never changed.
 *
 * @param needs what must be in place first: a mount by its {@link Mount#at}, all else by its path
 * @param certificate where the body's {@code certificate} comes from: a pki mount, a leaf's {@link
 *     #FILES} path, or empty if it needs none
 */
public record Item(String path, ObjectNode body, Set<String> needs, String certificate) {
  public static final String POLICIES = "sys/policies/acl/";

  /** The prefix of a path that names a file or folder on the host. */
  public static final String FILES = "file:";

  public static Item of(String path, Map<String, ?> body, String... needs) {
    return new Item(path, (ObjectNode) Json.tree(new TreeMap<>(body)), Set.of(needs), "");
  }

  public static Item policy(String name, String text, String... needs) {
    return of(POLICIES + name, Map.of("policy", text), needs);
  }

  /** A role of a cert mount. Every field that could widen it is sent, since the server merges. */
  public static Item certRole(
      String mount, String name, String commonName, List<String> policies, long ttl, long maxTtl) {
    return of(
        Mount.AUTH + mount + "/certs/" + name,
        Map.of(
            "allowed_common_names", List.of(commonName),
            "token_policies", policies,
            "token_ttl", ttl,
            "token_max_ttl", maxTtl),
        Mount.AUTH + mount);
  }

  public Item trusting(String source) {
    return new Item(path, body, needs, source);
  }

  public Item needing(String more) {
    Set<String> all = new HashSet<>(needs);
    all.add(more);
    return new Item(path, body, Set.copyOf(all), certificate);
  }

  public Item with(String key, String value) {
    return new Item(path, body.deepCopy().put(key, value), needs, certificate);
  }

  /** Whether every key that is sent reads back the same. */
  public boolean matches(JsonNode stored) {
    return body.propertyStream()
        .allMatch(sent -> plain(sent.getValue()).equals(plain(stored.path(sent.getKey()))));
  }

  /** Lists are sets, text is trimmed, and whatever is empty equals what is absent. */
  private static Object plain(JsonNode value) {
    if (!value.isContainer()) {
      return value.isNull() ? "" : value.asString("").strip();
    } else if (value.isEmpty()) {
      return "";
    }
    return value.isArray()
        ? value.valueStream().map(Item::plain).collect(Collectors.toSet())
        : value;
  }
}
