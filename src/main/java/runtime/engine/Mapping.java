package runtime.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import kube.Key;
import kube.UndecodableException;
import kube.Workspace;
import kube.client.ObjectVersion;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import runtime.Watch;
import runtime.engine.patch.Owners;
import util.Retrying;

/**
 * Gives one kind's changes to a controller's watches, and wakes the keys that they map them to. A
 * change waits, merged with later ones, while its workspace has no path or its object has yet to be
 * read from the server. Confined to the controller's event loop.
 */
final class Mapping {
  private static final Logger LOG = LoggerFactory.getLogger(Mapping.class);

  private record Change(@Nullable ObjectVersion before, @Nullable ObjectVersion after) {}

  private record Unread(Change change, Workspace workspace) {}

  private final Source source;
  private final Sources all;
  private final String cause;
  private final List<WatchOptions<?>> watches = new ArrayList<>();

  /** The changes in workspaces whose path does not resolve yet. */
  private final Map<String, Map<Key, Change>> pathless = new HashMap<>();

  /** The changes that need a read: to summaries, and what may be no deletion but a selector's. */
  private final Map<Key, Unread> unread = new LinkedHashMap<>();

  /** The keys that each such object was last mapped to, since that version cannot be had again. */
  private final Map<Key, List<Key>> lastWoken = new HashMap<>();

  private @Nullable Retrying reader;
  private boolean tellsDeletions;

  Mapping(Source source, Sources all) {
    this.source = source;
    this.all = all;
    cause = "watch of " + source.kind().name();
  }

  void add(WatchOptions<?> watch) {
    if (watch.observer != null || watch.wakes()) {
      watches.add(watch);
    }
    tellsDeletions |= watch.observer != null || watch.comparesVersions;
  }

  Set<String> unresolved() {
    return pathless.keySet();
  }

  void changed(Key key, @Nullable ObjectVersion before, @Nullable ObjectVersion after) {
    if (watches.isEmpty()) {
      return;
    }
    String id = key.workspace();
    release(id);
    Workspace workspace = all.resolve(source.export(), id);
    if (workspace == null && after == null && !pathless.containsKey(id)) {
      workspace = all.lastKnown(id);
    }
    if (workspace != null) {
      resolved(key, new Change(before, after), workspace);
      return;
    }
    Map<Key, Change> changes = pathless.computeIfAbsent(id, any -> new LinkedHashMap<>());
    changes.compute(key, (same, old) -> merge(old, new Change(before, after)));
    pathless.remove(id, Map.of());
  }

  /** Maps what has waited for a workspace, if its path resolves now. */
  void release(String id) {
    Workspace workspace = pathless.containsKey(id) ? all.resolve(source.export(), id) : null;
    if (workspace != null) {
      requireNonNull(pathless.remove(id))
          .forEach((key, change) -> resolved(key, change, workspace));
    }
  }

  void close() {
    if (reader != null) {
      reader.cancel();
    }
  }

  private static @Nullable Change merge(@Nullable Change earlier, Change later) {
    ObjectVersion before = (earlier == null ? later : earlier).before();
    return before == null && later.after() == null ? null : new Change(before, later.after());
  }

  private void resolved(Key key, Change latest, Workspace workspace) {
    Unread earlier = unread.isEmpty() ? null : unread.remove(key);
    Change change = merge(earlier == null ? null : earlier.change(), latest);
    if (change == null) {
      return;
    } else if (!needsRead(change)) {
      map(key, change, workspace);
      return;
    }
    unread.put(key, new Unread(change, workspace));
    if (reader == null) {
      reader =
          all.kube()
              .problems()
              .retrying("cannot read " + source.kind() + " past the cache", this::read);
    }
    reader.request();
  }

  private boolean needsRead(Change change) {
    return change.after() != null
        ? !change.after().isWhole()
        : tellsDeletions && source.isSelective() && !requireNonNull(change.before()).deleting();
  }

  private Uni<?> read() {
    if (unread.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    // It goes to the back, so that a workspace which cannot be read holds up no other.
    Key key = unread.keySet().iterator().next();
    Unread next = requireNonNull(unread.remove(key));
    unread.put(key, next);
    return (next.change().after() == null
            ? source.findUnselected(key)
            : all.kube().fetch(source.export(), source.kind(), key))
        .invoke(
            found -> {
              if (unread.remove(key, next)) {
                mapAsRead(key, next, found);
              }
              requireNonNull(reader).request();
            });
  }

  private void mapAsRead(Key key, Unread read, Optional<ObjectVersion> found) {
    ObjectVersion before = read.change().before();
    if (read.change().after() == null) {
      // An object that has only left the selector is told of as an update.
      String uid = requireNonNull(before).uid();
      map(
          key,
          new Change(before, found.filter(now -> now.uid().equals(uid)).orElse(null)),
          read.workspace());
    } else if (found.isPresent()) {
      lastWoken.put(key, map(key, new Change(before, found.get()), read.workspace()));
    }
  }

  /** Returns the keys that the new version alone is mapped to, or at least those. */
  private List<Key> map(Key key, Change change, Workspace workspace) {
    ObjectVersion before = change.before();
    ObjectVersion after = change.after();
    boolean summary = before != null && !before.isWhole();
    if (before != null && summary) {
      // A summary will do to tell of a deletion, but to compare it would be to invent a change.
      before = after != null && after.uid().equals(before.uid()) ? null : before.asLastKnown();
    }
    Change known = new Change(before, after);
    List<Key> woken = new ArrayList<>();
    for (WatchOptions<?> watch : watches) {
      Callbacks.run(
          () -> woken.addAll(keys(watch, key, known, workspace)),
          summary && after == null ? expected -> {} : this::log);
    }
    List<Key> earlier = lastWoken.isEmpty() ? null : lastWoken.remove(key);
    for (List<Key> keys : List.of(woken, requireNonNullElse(earlier, List.<Key>of()))) {
      keys.forEach(target -> Callbacks.run(() -> all.wake(target, key, cause), this::log));
    }
    return woken;
  }

  private <R> Collection<Key> keys(
      WatchOptions<R> watch, Key key, Change change, Workspace workspace) {
    R before = decode(watch, change.before());
    R after = decode(watch, change.after());
    if (before == null && after == null) {
      return List.of();
    }
    Watch.Observer<R> observer = watch.observer;
    if (observer != null) {
      R seen = requireNonNull(after == null ? before : after);
      Callbacks.run(() -> observer.observe(seen, workspace, after == null), this::log);
    }
    if (before != null && after != null && !watch.changed.test(before, after)) {
      return List.of();
    }
    List<Key> keys = new ArrayList<>();
    if (watch.mapper != null) {
      keys.addAll(watch.mapper.keys(before, after, workspace));
    }
    if (watch.owned) {
      Stream.of(change.before(), change.after())
          .filter(Objects::nonNull)
          .forEach(child -> keys.addAll(Owners.controllerOf(child.tree(), all.own().kind())));
    }
    watch.lookups.forEach(
        (index, valueOf) ->
            Stream.of(before, after)
                .filter(Objects::nonNull)
                .map(valueOf)
                .filter(Objects::nonNull)
                .distinct()
                .forEach(value -> keys.addAll(all.indexed(index, value, key))));
    return keys;
  }

  /** To a typed watch, a version that cannot be decoded does not exist. */
  private <R> @Nullable R decode(WatchOptions<R> watch, @Nullable ObjectVersion object) {
    try {
      return object == null ? null : watch.decoder.apply(object);
    } catch (UndecodableException e) {
      LOG.warn("Controller {}: {}", all.controller(), e.getMessage());
      return null;
    }
  }

  private void log(Throwable fault) {
    LOG.warn("Controller {}: the {} failed on one change", all.controller(), cause, fault);
  }
}
