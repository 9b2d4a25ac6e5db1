package kube.workspaces;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import kube.Key;
import kube.Kind;
import kube.client.ObjectVersion;
import kube.watch.Endpoints;
import kube.watch.Reflector;
import kube.watch.Selection;
import kube.watch.ShardedReflector;
import kube.watch.Update;
import util.Contexts;
import util.ExponentialBackoff;

/**
 * Makes one stream of a kind's endpoints, in which each workspace's objects come from the shard
 * that the provider places it on, and from no other. A cluster of the same name elsewhere is
 * ignored, and a workspace that changes shards loses nothing. Confined to {@link Kube}'s context.
 */
final class ShardMerge {
  private static final int READS = 8;
  private static final ExponentialBackoff RETRY =
      new ExponentialBackoff(Duration.ofMillis(100), Duration.ofSeconds(5));

  private final Kube kube;
  private final String export;
  private final Kind<?> kind;
  private final Selection selection;
  private final ShardedReflector reflectors;
  private final Consumer<List<Update>> out;

  /** The endpoint that each workspace with objects is shown from. */
  private final Map<String, String> shownFrom = new HashMap<>();

  /**
   * Objects that have left their endpoint and are still shown. A shard reports a migration as
   * deletions, so one counts only when a read finds the object gone.
   */
  private final Map<Key, Update.Removed> leaving = new HashMap<>();

  private final Queue<Update.Removed> unread = new ArrayDeque<>();
  private int reading;

  ShardMerge(
      Kube kube,
      String export,
      Kind<?> kind,
      Selection selection,
      ShardedReflector reflectors,
      Consumer<List<Update>> out) {
    this.selection = selection;
    this.kube = kube;
    this.export = export;
    this.kind = kind;
    this.reflectors = reflectors;
    this.out = out;
  }

  List<ObjectVersion> objects() {
    List<ObjectVersion> all = new ArrayList<>(leaving());
    shownFrom.forEach((workspace, root) -> all.addAll(at(root, workspace).values()));
    return all;
  }

  Collection<ObjectVersion> leaving() {
    return leaving.values().stream().map(Update.Removed::object).toList();
  }

  void changed(String root, List<Update> updates) {
    List<Update> shown = new ArrayList<>(updates.size());
    Set<String> emptied = new HashSet<>();
    for (Update update : updates) {
      if (update instanceof Update.Put put) {
        if (shows(root, put.object().key().workspace())) {
          put(put, shown);
        }
      } else if (!(update instanceof Update.Removed removed)) {
        shown.add(update);
      } else if (root.equals(shownFrom.get(removed.object().key().workspace()))) {
        emptied.add(removed.object().key().workspace());
        remove(removed, shown);
      }
    }
    emptied.stream().filter(id -> at(root, id).isEmpty()).forEach(shownFrom::remove);
    out.accept(shown);
    read();
  }

  /** The reflectors have dropped a workspace's objects, which are not gone. */
  void forget(String workspace) {
    shownFrom.remove(workspace);
    leaving.keySet().removeIf(key -> key.workspace().equals(workspace));
  }

  /** Catches up with the provider's places, once an endpoint has been listed. */
  void listed() {
    if (reflectors.byRoot().size() > 1) {
      Set<String> all = new HashSet<>(shownFrom.keySet());
      reflectors.forEach(reflector -> all.addAll(reflector.workspaces()));
      all.forEach(this::placed);
    }
  }

  /** Shows a workspace from the shard that it is on now, if that one's objects are known. */
  void placed(String workspace) {
    String shard = kube.provider().shardOf(workspace);
    String to = reflectors.rootAt(shard);
    String from = shownFrom.get(workspace);
    if (shard == null || to == null || to.equals(from) || !reflectors.knows(shard)) {
      return;
    }
    List<Update> shown = new ArrayList<>();
    Map<Key, ObjectVersion> objects = at(to, workspace);
    if (from != null) {
      // Each shard counts its own versions.
      shown.add(new Update.Rewound());
      at(from, workspace).values().stream()
          .filter(old -> !objects.containsKey(old.key()))
          .forEach(old -> remove(new Update.Removed(old, true), shown));
    }
    objects.values().forEach(object -> put(new Update.Put(object, true), shown));
    shownFrom.compute(workspace, (id, old) -> objects.isEmpty() ? null : to);
    out.accept(shown);
    read();
  }

  private boolean shows(String root, String workspace) {
    String from = shownFrom.get(workspace);
    if (from == null && Endpoints.shardOf(root).equals(kube.provider().shardOf(workspace))) {
      shownFrom.put(workspace, root);
      return true;
    }
    return root.equals(from);
  }

  private void put(Update.Put put, List<Update> shown) {
    Update.Removed left = leaving.isEmpty() ? null : leaving.remove(put.object().key());
    if (left != null && !left.object().uid().equals(put.object().uid())) {
      shown.add(left);
    }
    shown.add(put);
  }

  private void remove(Update.Removed removed, List<Update> shown) {
    if (isFinal(removed.object())) {
      shown.add(removed);
    } else {
      // The budget has taken the object back, so its content is not kept.
      Update.Removed summary = new Update.Removed(removed.object().summarised(), removed.listed());
      leaving.put(summary.object().key(), summary);
      unread.add(summary);
    }
  }

  private boolean isFinal(ObjectVersion removed) {
    return removed.deleting()
        || kube.provider().deletionsAreFinal(export, removed.key().workspace());
  }

  private void read() {
    while (reading < READS && !unread.isEmpty()) {
      reading++;
      confirm(
          unread.remove(),
          1,
          () -> {
            reading--;
            Contexts.later(kube.context(), this::read);
          });
    }
  }

  private void confirm(Update.Removed removed, int attempt, Runnable next) {
    ObjectVersion object = removed.object();
    if (kube.watches().closed() || !removed.equals(leaving.get(object.key()))) {
      next.run();
      return;
    }
    (isFinal(object)
            ? Uni.createFrom().item(true)
            : kube.fetch(export, kind, object.key())
                .map(
                    found ->
                        found
                            .filter(now -> now.uid().equals(object.uid()) && selection.selects(now))
                            .isEmpty()))
        .onFailure()
        .recoverWithItem(false)
        .subscribe()
        .with(
            gone -> {
              if (gone && leaving.remove(object.key(), removed)) {
                out.accept(List.of(removed));
              } else if (!kube.watches().closed()) {
                kube.vertx()
                    .setTimer(
                        RETRY.delay(attempt).toMillis(),
                        id -> confirm(removed, attempt + 1, () -> {}));
              }
              next.run();
            });
  }

  private Map<Key, ObjectVersion> at(String root, String workspace) {
    Reflector reflector = reflectors.byRoot().get(root);
    return reflector == null ? Map.of() : reflector.in(workspace);
  }
}
