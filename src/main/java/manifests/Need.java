package manifests;

import api.Exported;
import io.fabric8.kubernetes.api.model.Event;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import kube.Kind;
import runtime.engine.Registration;

/**
 * Verbs that a controller uses on a kind.
 *
 * @param export the APIExport that they go through on kcp; empty for each of the application's
 * @param everywhere whether they are used in namespaces that Tenure does not serve, too
 */
record Need(
    Kind<?> kind, String subresource, List<String> verbs, String export, boolean everywhere) {
  private static final List<String> WATCH = List.of("get", "list", "watch");
  private static final List<String> PATCH = List.of("patch");

  /** All that a registration shows. */
  static List<Need> of(Registration<?> controller) {
    List<Need> needs = new ArrayList<>();
    for (Registration.Use use : controller.uses()) {
      Kind<?> kind = use.kind();
      List<String> verbs =
          switch (use.purpose()) {
            case RECONCILED, WATCHED -> WATCH;
            case FINALIZED -> PATCH;
            case OWNED -> List.of("create", "patch", "delete");
            case READ -> List.of("get", "list");
          };
      boolean watched = use.purpose() == Registration.Purpose.WATCHED;
      needs.add(new Need(kind, "", verbs, use.export(), watched && controller.readsUnder()));
      if (use.purpose() == Registration.Purpose.RECONCILED) {
        if (hasStatus(kind.type())) {
          needs.add(new Need(kind, "status", PATCH, use.export(), false));
        }
        // The Events of a cluster-scoped object go to the namespace "default".
        needs.add(
            new Need(
                Kind.of(Event.class), "", List.of("create"), use.export(), !kind.namespaced()));
      }
    }
    return needs;
  }

  /** What the application says that it needs besides. */
  static Need stated(Kind<?> kind, String subresource, List<String> verbs) {
    Exported exported = kind.type().getAnnotation(Exported.class);
    return new Need(kind, subresource, verbs, exported == null ? "" : exported.value(), false);
  }

  /** Each verb of the needs once, in the order of the alphabet. */
  static List<String> verbsOf(Collection<Need> needs) {
    return needs.stream().flatMap(need -> need.verbs.stream()).distinct().sorted().toList();
  }

  /** As a rule names it, such as {@code sites/status}. */
  String resource() {
    return subresource.isEmpty() ? kind.plural() : kind.plural() + "/" + subresource;
  }

  private static boolean hasStatus(Class<?> type) {
    return Stream.of(type.getMethods())
        .anyMatch(method -> Set.of("status", "getStatus").contains(method.getName()));
  }
}
