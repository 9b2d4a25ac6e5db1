package kube.kcp;

import io.smallrye.mutiny.subscription.Cancellable;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import kube.Availability;
import kube.watch.Update;
import kube.workspaces.Kube;
import org.jspecify.annotations.Nullable;

/**
 * Which exports have a maximal permission policy, which is what keeps tenants from writing status.
 * An export that may not be read counts as having none; a failure that may pass is waited out.
 */
final class KcpPolicies {
  private final Kube kube;
  private final Runnable onTried;
  private final Set<String> guarded = ConcurrentHashMap.newKeySet();
  private @Nullable Cancellable watch;
  private boolean tried;

  KcpPolicies(Kube kube, Runnable onTried) {
    this.kube = kube;
    this.onTried = onTried;
  }

  /** Safe from any thread, unlike the rest. */
  boolean guardsStatus(String export) {
    return guarded.contains(export);
  }

  boolean tried() {
    return tried;
  }

  void start() {
    String url = kube.provider().homeRoot() + Kcp.EXPORT.path("");
    watch = kube.watchUrl(url).subscribe().with(updates -> updates.forEach(this::take));
  }

  void close() {
    if (watch != null) {
      watch.cancel();
    }
  }

  private void take(Update update) {
    if (update instanceof Update.Put put) {
      String name = put.object().key().name();
      if (put.object().tree().at("/spec/maximalPermissionPolicy/local").isObject()) {
        guarded.add(name);
      } else {
        guarded.remove(name);
      }
    } else if (update instanceof Update.Removed removed) {
      guarded.remove(removed.object().key().name());
    } else if (update instanceof Update.State state
        && state.availability() != Availability.LOADING) {
      tried = true;
      onTried.run();
    }
  }
}
