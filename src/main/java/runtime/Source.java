package runtime;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import kube.Availability;
import kube.Key;
import kube.Kind;
import kube.Stored;
import kube.UndecodableException;
import kube.Update;
import kube.Workspace;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One watched kind of one controller: its cache, and the watches that map its changes to keys. */
final class Source {
  private static final Logger LOG = LoggerFactory.getLogger(Source.class);

  /** Sees each change of the controller's own kind. */
  @FunctionalInterface
  interface Trigger {
    /** With {@code known}, the key's own run has written this version or a later one. */
    void changed(@Nullable Stored before, @Nullable Stored after, boolean known);
  }

  private record Change(@Nullable Stored before, @Nullable Stored after) {}

  private final Kind<?> kind;
  private final String export;
  private final String cause;
  private final Cache cache = new Cache();
  private final List<Watch<?>> watches = new ArrayList<>();

  /** Changes in workspaces whose path does not resolve yet, merged per object. */
  private final Map<String, Map<Key, Change>> held = new HashMap<>();

  private @Nullable Trigger trigger;
  private Availability availability = Availability.LOADING;
  private boolean required;
  private boolean ready;

  Source(Kind<?> kind, String export) {
    this.kind = kind;
    this.export = export;
    cause = "watch of " + kind.name();
  }

  void add(Watch<?> watch) {
    watches.add(watch);
    cache.addIndexes(watch.indexes);
    required |= !watch.optional;
  }

  void triggers(Trigger ownKind) {
    trigger = ownKind;
    required = true;
  }

  Kind<?> kind() {
    return kind;
  }

  String export() {
    return export;
  }

  Cache cache() {
    return cache;
  }

  Availability availability() {
    return availability;
  }

  /** Whether runs may start: it has been listed once, or is optional and cannot be. */
  boolean ready() {
    return ready;
  }

  Set<String> unresolved() {
    return held.keySet();
  }

  void apply(Update update, Sources all) {
    if (update instanceof Update.Put put) {
      take(put.object().key(), put.object(), put.listed(), all);
    } else if (update instanceof Update.Removed removed) {
      take(removed.object().key(), null, false, all);
    } else if (update instanceof Update.State state) {
      boolean listed = state.availability() == Availability.LISTED;
      ready |= listed || (!required && state.availability() != Availability.LOADING);
      if (listed) {
        cache.unlisted().forEach(created -> confirm(created, all));
      } else if (required) {
        all.report(state.problem());
      }
      if (availability != state.availability()) {
        availability = state.availability();
        watches.forEach(
            watch -> guarded(all, () -> watch.onAvailability.accept(availability, all.loop())));
      }
    }
  }

  /** Maps what was held for a workspace, if its path resolves now. */
  void release(String id, Sources all) {
    Workspace workspace = held.containsKey(id) ? all.resolve(export, id) : null;
    if (workspace != null) {
      requireNonNull(held.remove(id)).forEach((key, change) -> map(key, change, workspace, all));
    }
  }

  private void confirm(Stored created, Sources all) {
    all.absences()
        .confirm(
            this,
            created,
            () -> {
              cache.watched(created.key(), null, true);
              announce(created.key(), new Change(created, null), false, all);
            });
  }

  private void take(Key key, @Nullable Stored next, boolean skips, Sources all) {
    boolean known = next != null && !skips && cache.awaitsEcho(key);
    Stored before = cache.watched(key, next, skips);
    if (before != null || next != null) {
      announce(key, new Change(before, next), known, all);
    }
  }

  private void announce(Key key, Change change, boolean known, Sources all) {
    if (!watches.isEmpty()) {
      String id = key.workspace();
      release(id, all);
      Workspace workspace = all.resolve(export, id);
      if (workspace == null && change.after() == null && !held.containsKey(id)) {
        workspace = all.lastKnown(id);
      }
      if (workspace != null) {
        map(key, change, workspace, all);
      } else {
        hold(key, change);
      }
    }
    if (trigger != null) {
      trigger.changed(change.before(), change.after(), known);
    }
    if (change.after() == null) {
      all.forgetIfUnused(key.workspace());
    }
  }

  private void hold(Key key, Change change) {
    Map<Key, Change> changes = held.computeIfAbsent(key.workspace(), id -> new LinkedHashMap<>());
    Change merged = new Change(changes.getOrDefault(key, change).before(), change.after());
    changes.compute(
        key, (same, old) -> merged.before() == null && merged.after() == null ? null : merged);
    if (changes.isEmpty()) {
      held.remove(key.workspace());
    }
  }

  private void map(Key source, Change change, Workspace workspace, Sources all) {
    for (Watch<?> watch : watches) {
      guarded(
          all,
          () -> {
            for (Key key : keys(watch, change, workspace, all)) {
              guarded(all, () -> all.wake(key, source, cause));
            }
          });
    }
  }

  private <R> Collection<Key> keys(
      Watch<R> watch, Change change, Workspace workspace, Sources all) {
    if (watch.observer == null && watch.mapper == null) {
      return List.of();
    }
    R before = decode(watch, change.before(), all);
    R after = decode(watch, change.after(), all);
    if (before == null && after == null) {
      return List.of();
    }
    Watch.Observer<R> observer = watch.observer;
    if (observer != null) {
      R seen = requireNonNull(after == null ? before : after);
      guarded(all, () -> observer.observe(seen, workspace, after == null));
    }
    boolean suppressed = before != null && after != null && !watch.changed.test(before, after);
    return suppressed || watch.mapper == null
        ? List.of()
        : watch.mapper.keys(before, after, workspace);
  }

  /** To a typed watch, a version that cannot be decoded does not exist. */
  private <R> @Nullable R decode(Watch<R> watch, @Nullable Stored object, Sources all) {
    try {
      return object == null ? null : watch.decoder.apply(object);
    } catch (UndecodableException e) {
      LOG.warn("Controller {}: {}", all.controller(), e.getMessage());
      return null;
    }
  }

  private void guarded(Sources all, Runnable callback) {
    Callbacks.run(
        callback,
        fault ->
            LOG.warn("Controller {}: the {} failed on one change", all.controller(), cause, fault));
  }
}
