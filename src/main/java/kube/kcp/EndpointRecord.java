package kube.kcp;

import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * The stored form of the endpoint URLs that have been seen, by export. It is a ConfigMap in the
 * home namespace, so that a restart still knows every shard that may hold objects.
 */
final class EndpointRecord {
  static final String NAME = "tenure-endpoints";

  private static final String KEY = "endpoints.json";
  private static final int VERSION = 1;

  private EndpointRecord() {}

  /** Reads a ConfigMap. What cannot be read is an error: taking it as empty could free grants. */
  static Map<String, Set<String>> read(JsonNode configMap) {
    JsonNode record;
    try {
      record = Json.MAPPER.readTree(configMap.path("data").path(KEY).asString(""));
    } catch (JacksonException e) {
      throw unreadable("is not JSON");
    }
    if (record.path("version").asInt(0) != VERSION || !record.path("exports").isObject()) {
      throw unreadable("is not of format version " + VERSION);
    }
    Map<String, Set<String>> urls = new TreeMap<>();
    record
        .path("exports")
        .forEachEntry(
            (export, list) -> {
              if (!list.isArray() || !list.valueStream().allMatch(EndpointRecord::isUrl)) {
                throw unreadable("has something other than URLs for " + export);
              }
              urls.put(export, new TreeSet<>(list.valueStream().map(JsonNode::asString).toList()));
            });
    return urls;
  }

  static ObjectNode write(Map<String, Set<String>> urls) {
    ObjectNode record = Json.object().put("version", VERSION).set("exports", Json.tree(urls));
    ObjectNode configMap = Json.object();
    configMap.putObject("data").put(KEY, record.toString());
    return configMap;
  }

  static boolean isUrl(JsonNode value) {
    return value.isString() && value.asString().matches("https://[\\w.:\\[\\]-]+/[\\w.:/-]+");
  }

  private static IllegalStateException unreadable(String why) {
    return new IllegalStateException(
        "the ConfigMap " + NAME + " in the home namespace " + why + "; restore or delete it");
  }
}
