package bus;

import io.vertx.core.MultiMap;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.Message;
import java.util.Map;
import java.util.stream.Collectors;

/** Who sent an event-bus request: the host application, or a reconcile of some object. */
public sealed interface Caller {
  /** The headers that carry a {@link Reconcile} start with this. */
  String HEADER = "tenure-caller-";

  /** A sender that named no reconcile. */
  record Host() implements Caller {}

  /**
   * A reconcile, which is never the host whatever its kind is named.
   *
   * @param workspace the path of the object's workspace
   * @param labels the object's labels. Tenants write them, so they authorise nothing.
   */
  record Reconcile(
      String group, String kind, String name, String workspace, Map<String, String> labels)
      implements Caller {

    /** Copies the labels. */
    public Reconcile {
      labels = Map.copyOf(labels);
    }

    /** Gives the options new headers, which name this reconcile, and returns them. */
    public DeliveryOptions labelling(DeliveryOptions options) {
      MultiMap headers =
          MultiMap.caseInsensitiveMultiMap()
              .set(HEADER + "group", group)
              .set(HEADER + "kind", kind)
              .set(HEADER + "name", name)
              .set(HEADER + "workspace", workspace);
      labels.forEach((label, value) -> headers.add(HEADER + "label", label + "=" + value));
      return options.setHeaders(headers);
    }
  }

  /** Reads the caller of a message that a consumer received. */
  static Caller of(Message<?> message) {
    MultiMap headers = message.headers();
    if (!headers.contains(HEADER + "kind")) {
      return new Host();
    }
    return new Reconcile(
        headers.get(HEADER + "group"),
        headers.get(HEADER + "kind"),
        headers.get(HEADER + "name"),
        headers.get(HEADER + "workspace"),
        headers.getAll(HEADER + "label").stream()
            .map(label -> label.split("=", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])));
  }
}
