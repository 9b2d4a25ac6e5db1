package runtime.engine;

import static java.util.Objects.requireNonNullElse;

import api.Exported;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import kube.Key;
import kube.Kind;
import kube.Workspace;
import runtime.Controller;
import runtime.Reconciler;

/** A controller as its builder left it: what the engine runs. */
public final class Registration<T extends HasMetadata> implements Controller<T> {
  /** Why a controller has to do with a kind. */
  public enum Purpose {
    RECONCILED,
    FINALIZED,
    WATCHED,
    OWNED,
    READ
  }

  /** One purpose of one kind, and the APIExport that it is reached through on kcp. */
  public record Use(Purpose purpose, Kind<?> kind, String export) {}

  final String name;
  final Kind<T> kind;
  final Reconciler<T> reconciler;
  final ControllerOptions<T> options;
  final ExternalKeys externalKeys;

  Registration(String name, Kind<T> kind, Reconciler<T> reconciler, ControllerOptions<T> options) {
    this.name = name;
    this.kind = kind;
    this.reconciler = reconciler;
    this.options = options;
    externalKeys = new ExternalKeys(name, options.forwards);
  }

  /** The export that a kind is reached through: that of an {@link Exported} type, else our own. */
  String exportOf(Kind<?> other) {
    Exported exported = other.type().getAnnotation(Exported.class);
    return exported == null || other.equals(kind) ? options.export : exported.value();
  }

  String exportOf(WatchOptions<?> watch) {
    return requireNonNullElse(watch.export, exportOf(watch.kind.get()));
  }

  /** The field manager of edits and patches, within the server's limit of 128 characters. */
  String editManager() {
    return options.fieldManager.substring(0, Math.min(options.fieldManager.length(), 123))
        + "/edit";
  }

  boolean readsClusterScoped(Kind<?> other) {
    return options.clusterScopedReads.stream()
        .anyMatch(type -> Kind.of(type).toString().equals(other.toString()));
  }

  Collection<String> rootsOf(Workspace workspace) {
    return options.roots == null ? List.of() : options.roots.apply(workspace);
  }

  /** The APIExport whose workspaces it serves on kcp; empty if it names none. */
  public String export() {
    return options.export;
  }

  /** The kinds that the builder was told of. The reconciler may reach others. */
  public List<Use> uses() {
    List<Use> uses = new ArrayList<>(List.of(new Use(Purpose.RECONCILED, kind, options.export)));
    if (!options.finalizer.isEmpty()) {
      uses.add(new Use(Purpose.FINALIZED, kind, options.export));
    }
    for (WatchOptions<?> watch : options.watches) {
      uses.add(new Use(Purpose.WATCHED, watch.kind.get(), exportOf(watch)));
      if (watch.owned) {
        uses.add(new Use(Purpose.OWNED, watch.kind.get(), exportOf(watch)));
      }
    }
    for (Class<? extends HasMetadata> type : options.clusterScopedReads) {
      uses.add(new Use(Purpose.READ, Kind.of(type), exportOf(Kind.of(type))));
    }
    return uses;
  }

  /** Whether it reads under other roots, so that its watches cover unserved workspaces too. */
  public boolean readsUnder() {
    return options.roots != null;
  }

  @Override
  public String name() {
    return name;
  }

  /** Whether it runs only on the replica that holds the state directory. */
  public boolean hostBound() {
    return options.hostBound;
  }

  @Override
  public void enqueue(Key key) {
    externalKeys.add("enqueued by the application", () -> List.of(key));
  }
}
