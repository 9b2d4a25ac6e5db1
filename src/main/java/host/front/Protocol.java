package host.front;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import settings.Address;
import tools.jackson.databind.JsonNode;
import util.Json;

/** What passes over the control socket: one JSON object and a newline each way. */
public final class Protocol {
  static final int MAX_REQUEST_BYTES = 64 * 1024;

  private static final int MAX_BACKEND_LENGTH = 253 + ":65535".length();
  private static final Pattern HOLD_NAME = Pattern.compile("[a-z0-9.@-]{1,64}");

  private Protocol() {}

  /** A request. A field that its op does not use is empty. */
  @JsonInclude(Include.NON_EMPTY)
  record ControlRequest(String op, String backend, String name) {
    static ControlRequest parse(byte[] line) {
      JsonNode json = Json.MAPPER.readTree(line);
      require(json.isObject(), "a request is a JSON object");
      return new ControlRequest(text(json, "op"), text(json, "backend"), text(json, "name"));
    }

    private static String text(JsonNode json, String field) {
      require(!json.hasNonNull(field) || json.get(field).isString(), field + " must be a string");
      return json.path(field).stringValue("");
    }
  }

  /**
   * An answer.
   *
   * @param err why the request changed nothing
   * @param status the front after the request; absent only if that was not understood
   * @param drained how many connections a drain closed
   * @param port the port of a hold
   */
  public record ControlAnswer(
      @Nullable String err,
      @Nullable FrontStatus status,
      @JsonInclude(Include.NON_DEFAULT) int drained,
      @JsonInclude(Include.NON_DEFAULT) int port) {

    static ControlAnswer refusal(String problem, @Nullable FrontStatus status) {
      return new ControlAnswer("apiserverfront: " + problem, status, 0, 0);
    }
  }

  /** Reads a backend's {@code host:port}, or throws with what to write. */
  static Address backend(String text) {
    String problem = "a backend is host:port with a port of 1-65535 and IPv6 in brackets";
    require(text.length() <= MAX_BACKEND_LENGTH, problem);
    problem += ", not \"" + text + "\"";
    try {
      Address address = Address.parse(text);
      require(!text.startsWith(":") && isPort(address.port()), problem);
      return address;
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(problem, e);
    }
  }

  public static boolean isPort(long number) {
    return 1 <= number && number <= 65535;
  }

  static void checkHoldName(String name) {
    require(HOLD_NAME.matcher(name).matches(), "a hold's name is 1-64 bytes of [a-z0-9.@-]");
  }

  static void require(boolean holds, String problem) {
    if (!holds) {
      throw new IllegalArgumentException(problem);
    }
  }

  /** An unchangeable copy in the order of its names. It throws on a null value. */
  static <V> Map<String, V> sorted(@Nullable Map<String, V> map) {
    return map == null ? Map.of() : Collections.unmodifiableMap(new TreeMap<>(Map.copyOf(map)));
  }
}
