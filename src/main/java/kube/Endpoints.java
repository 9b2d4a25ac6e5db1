package kube;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The roots under which an export's kinds are listed across workspaces.
 *
 * @param current those to watch; none is a healthy state
 * @param withdrawn those that were once current and may still hold objects
 */
public record Endpoints(Set<String> current, Set<String> withdrawn) {
  static final Endpoints NONE = new Endpoints(Set.of(), Set.of());

  public static Endpoints only(String root) {
    return new Endpoints(Set.of(root), Set.of());
  }

  public List<String> all() {
    return Stream.concat(current.stream(), withdrawn.stream()).toList();
  }
}
