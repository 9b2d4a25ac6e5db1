package runtime.engine;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import kube.Workspace;
import kube.client.ObjectVersion;
import kube.watch.Selection;
import org.jspecify.annotations.Nullable;
import runtime.ControllerBuilder;
import runtime.Loop;
import runtime.Request;
import util.ExponentialBackoff;
import util.Selector;

/** What a {@link ControllerBuilder} collects; its methods say what each field means. */
final class ControllerOptions<T> {
  static final int DEFAULT_WORKERS = 16;

  final List<WatchOptions<?>> watches = new ArrayList<>();
  final List<ExternalKeys.Forward> forwards = new ArrayList<>();
  final List<Function<Loop, Uni<?>>> starts = new ArrayList<>();
  final Set<String> sharedStatus = new HashSet<>();
  final Set<String> foreignStatus = new HashSet<>();
  final Map<String, Function<ObjectVersion, Collection<String>>> indexes = new HashMap<>();
  String labels = "";
  String fields = "";
  String export = "";
  String fieldManager = "";
  String finalizer = "";
  ExponentialBackoff backoff = ExponentialBackoff.DEFAULT;
  @Nullable Integer workers;
  @Nullable Integer spareWorkers;
  int workersPerWorkspace = Integer.MAX_VALUE;
  boolean hostBound;
  boolean anyChange;
  @Nullable Duration timeout;
  @Nullable Function<Workspace, Uni<Boolean>> scope;
  @Nullable Predicate<T> only;
  @Nullable BiFunction<Optional<String>, Request, Uni<?>> gone;
  @Nullable Function<Workspace, Collection<String>> roots;
  @Nullable BiFunction<T, Throwable, @Nullable Object> errorStatus;
  final Set<Class<? extends HasMetadata>> clusterScopedReads = new HashSet<>();

  /** It throws if a selector is malformed. */
  Selection selection() {
    return new Selection(Selector.ofLabels(labels), Selector.ofFields(fields), false, false);
  }

  int workers() {
    return requireNonNullElse(workers, DEFAULT_WORKERS);
  }

  int spareWorkers() {
    return requireNonNullElse(spareWorkers, workers == null ? DEFAULT_WORKERS : 0);
  }
}
