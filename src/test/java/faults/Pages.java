package faults;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.vertx.core.http.HttpMethod;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import kube.ApiException;
import kube.Kind;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** What an administrator, or an accident, can do to a world's ledger. */
public final class Pages {
  private final World world;
  private final String collection;

  public Pages(World world) {
    this.world = world;
    collection = world.home(Kind.of(ConfigMap.class));
  }

  /** The ConfigMapList of all pages, which is a backup too. */
  public JsonNode list() {
    return world
        .admin()
        .send(HttpMethod.GET, collection + "?labelSelector=socialweb.computer/ledger", null);
  }

  public void delete(Predicate<String> which) {
    restore(Json.object(), which);
  }

  /** Puts some pages back as a backup has them, and deletes those that it lacks. */
  public void restore(JsonNode backup, Predicate<String> which) {
    Map<String, JsonNode> old = byName(backup);
    Map<String, JsonNode> present = byName(list());
    Set<String> names = new TreeSet<>(present.keySet());
    names.addAll(old.keySet());
    for (String name : names.stream().filter(which).toList()) {
      if (!old.containsKey(name)) {
        world.admin().send(HttpMethod.DELETE, collection + "/" + name, null);
        continue;
      }
      ObjectNode page =
          old.get(name).deepCopy().asObject().put("apiVersion", "v1").put("kind", "ConfigMap");
      page.withObjectProperty("metadata").retain("name", "labels");
      try {
        world.admin().send(HttpMethod.POST, collection, page);
      } catch (ApiException exists) {
        world.admin().send(HttpMethod.PUT, collection + "/" + name, page);
      }
    }
  }

  private static Map<String, JsonNode> byName(JsonNode list) {
    return list.path("items")
        .valueStream()
        .collect(Collectors.toMap(page -> page.at("/metadata/name").asString(), page -> page));
  }
}
