package openbao.spec;

import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * A secrets engine or a login method.
 *
 * @param at its path in the API, which for a login method begins with {@code auth/}
 * @param type as a spec names it, so {@code kv-v2} differs from {@code kv}
 * @param maxLease in seconds; 0 leaves it to the server
 */
public record Mount(String at, String type, long maxLease) {
  public static final String AUTH = "auth/";
  public static final String KV_V2 = "kv-v2";
  public static final String PKI = "pki";
  public static final String CERT = "cert";

  /** The path at which a mount is made, tuned and removed. */
  public static String endpoint(String at) {
    return (at.startsWith(AUTH) ? "sys/" : "sys/mounts/") + at;
  }

  /** The type of an entry in the server's list of mounts. */
  public static String typeOf(JsonNode listed) {
    String type = listed.path("type").asString("");
    return type.equals("kv") && listed.at("/options/version").asString("").equals("2")
        ? KV_V2
        : type;
  }

  public ObjectNode body() {
    ObjectNode body = Json.object().put("type", type);
    if (type.equals(KV_V2)) {
      body.put("type", "kv").putObject("options").put("version", "2");
    }
    if (maxLease > 0) {
      body.putObject("config").put("max_lease_ttl", maxLease + "s");
    }
    return body;
  }
}
