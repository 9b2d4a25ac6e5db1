package runtime.engine;

import static java.util.Objects.requireNonNullElse;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import kube.Workspace;
import org.jspecify.annotations.Nullable;
import runtime.ControllerBuilder;
import runtime.Loop;
import runtime.Request;
import util.ExponentialBackoff;

/** What a {@link ControllerBuilder} collects; its methods say what each field means. */
final class ControllerOptions<T> {
  static final int DEFAULT_WORKERS = 16;

  final List<WatchOptions<?>> watches = new ArrayList<>();
  final List<ExternalKeys.Forward> forwards = new ArrayList<>();
  final List<Function<Loop, Uni<?>>> starts = new ArrayList<>();
  final Set<String> sharedStatus = new HashSet<>();
  final Set<String> foreignStatus = new HashSet<>();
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
  Function<Workspace, Collection<String>> roots = workspace -> List.of();

  int workers() {
    return requireNonNullElse(workers, DEFAULT_WORKERS);
  }

  int spareWorkers() {
    return requireNonNullElse(spareWorkers, workers == null ? DEFAULT_WORKERS : 0);
  }
}
