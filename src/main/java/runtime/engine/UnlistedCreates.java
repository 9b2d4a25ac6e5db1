package runtime.engine;

import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Context;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kube.Key;
import kube.client.ObjectVersion;
import kube.workspaces.Kube;
import util.Contexts;

/**
 * Finds out whether an object that a run created, and that no list has shown, is gone. The list may
 * be older than the create, so only a read proves it. Confined to the controller's event loop.
 */
final class UnlistedCreates {
  private static final Duration READ_AGAIN = Duration.ofSeconds(5);

  private final Environment environment;
  private final Context context;
  private final Map<ObjectVersion, Cancellable> reading = new HashMap<>();

  UnlistedCreates(Environment environment, Context context) {
    this.environment = environment;
    this.context = context;
  }

  /** Runs the task if the object turns out to be gone while it is still unlisted. */
  void confirm(Source source, ObjectVersion created, Runnable whenGone) {
    Key key = created.key();
    Kube kube = environment.kube();
    String url =
        kube.provider()
            .collection(source.export(), source.kind(), key.workspace(), key.namespace());
    if (url == null) {
      whenGone.run();
    } else if (!reading.containsKey(created)) {
      Cancellable read =
          kube.api()
              .get(url, key.name(), kube.provider())
              .emitOn(Contexts.executor(context))
              .subscribe()
              .with(
                  found -> {
                    reading.remove(created);
                    boolean exists =
                        found
                            .filter(
                                now ->
                                    now.uid().equals(created.uid())
                                        && source.selection().selects(now))
                            .isPresent();
                    if (!exists && source.cache().isUnlisted(created)) {
                      whenGone.run();
                    }
                  },
                  failure -> confirmLater(source, created, whenGone));
      reading.put(created, read);
    }
  }

  void cancel() {
    List.copyOf(reading.values()).forEach(Cancellable::cancel);
  }

  private void confirmLater(Source source, ObjectVersion created, Runnable whenGone) {
    Runnable again =
        () -> {
          reading.remove(created);
          if (source.cache().isUnlisted(created)) {
            confirm(source, created, whenGone);
          }
        };
    reading.put(created, environment.clock().after(context, READ_AGAIN, again));
  }
}
