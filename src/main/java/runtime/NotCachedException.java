package runtime;

import java.util.List;
import kube.Stored;

/**
 * A {@link View} was asked for objects that did not fit the cache budget. Let it end the run: the
 * objects are then read from the server, and the reconciler is called again.
 */
public final class NotCachedException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  final transient Source source;
  final transient List<Stored> summaries;

  NotCachedException(Source source, List<Stored> summaries) {
    super(source.kind().name() + " " + summaries.get(0).key() + " did not fit the cache budget");
    this.source = source;
    this.summaries = summaries;
  }
}
