package kube.watch;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import kube.Kind;
import org.jspecify.annotations.Nullable;

/**
 * The roots under which an export's kinds are listed across workspaces.
 *
 * @param current those that the server names; none is a healthy state
 * @param withdrawn those that were once current and may still hold objects
 * @param waiting those that must not be read at present, each with the state of what they wait for
 * @param obstacle why the export itself cannot be used, if it cannot
 */
public record Endpoints(
    Set<String> current,
    Set<String> withdrawn,
    Map<String, Update.State> waiting,
    Update.@Nullable State obstacle) {
  static final Endpoints NONE = of(Set.of(), Set.of());

  public static Endpoints of(Set<String> current, Set<String> withdrawn) {
    return new Endpoints(current, withdrawn, Map.of(), null);
  }

  public static Endpoints only(String root) {
    return of(Set.of(root), Set.of());
  }

  /** The root of one Kubernetes namespace, which is listed by itself and so counts as a shard. */
  public static String ofNamespace(String server, String namespace) {
    return server + "#" + namespace;
  }

  /** A root without its namespace, if it has one. */
  public static String serverOf(String root) {
    int mark = root.indexOf('#');
    return mark < 0 ? root : root.substring(0, mark);
  }

  /** The URL at which a root lists a kind. */
  public static String collection(String root, Kind<?> kind) {
    int mark = root.indexOf('#');
    return serverOf(root) + kind.path(mark < 0 ? "" : root.substring(mark + 1));
  }

  /** The address of the server behind a root, which is the same for every export. */
  public static String shardOf(String root) {
    int path = root.indexOf("/services/apiexport/");
    return path < 0 ? root : root.substring(0, path).intern();
  }

  public List<String> all() {
    return Stream.concat(current.stream(), withdrawn.stream()).toList();
  }
}
