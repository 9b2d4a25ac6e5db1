package runtime.engine;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import kube.Availability;
import kube.Key;
import kube.Kind;
import kube.NotKnownException;
import kube.client.ObjectVersion;
import kube.watch.Update;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One watched kind of one controller: its cache, and how far that can be relied on. */
final class Source {
  private static final Logger LOG = LoggerFactory.getLogger(Source.class);

  /** Sees each change of the controller's own kind. */
  @FunctionalInterface
  interface Trigger {
    /** With {@code known}, the key's own run has written this version or a later one. */
    void changed(@Nullable ObjectVersion before, @Nullable ObjectVersion after, boolean known);
  }

  private final Kind<?> kind;
  private final String export;
  private final Sources all;
  private final Cache cache = new Cache();
  private final Mapping mapping;
  private final List<WatchOptions<?>> watches = new ArrayList<>();
  private @Nullable Trigger trigger;
  private Availability availability = Availability.LOADING;
  private Set<String> unlisted = Set.of();
  private String problem = "";
  private boolean required;
  private boolean ready;

  /** After a rewind, equal generations need not mean equal specs. */
  private boolean rewound;

  Source(Kind<?> kind, String export, Sources all) {
    this.kind = kind;
    this.export = export;
    this.all = all;
    mapping = new Mapping(this, all);
  }

  void add(WatchOptions<?> watch) {
    watches.add(watch);
    mapping.add(watch);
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

  Mapping mapping() {
    return mapping;
  }

  Availability availability() {
    return availability;
  }

  boolean required() {
    return required;
  }

  /** Whether runs may start: it has been listed once, or is optional and has been tried. */
  boolean ready() {
    return ready;
  }

  /** Why this kind keeps the controller from its work; empty if it does not. */
  String problem() {
    if (required && !problem.isEmpty()) {
      return problem;
    }
    return ready ? "" : kind + " are being listed";
  }

  /** Whether a workspace that is not known may be on a shard that has not been listed. */
  boolean mayHide(String workspace) {
    String shard = all.kube().provider().shardOf(workspace);
    return shard == null ? !unlisted.isEmpty() : unlisted.contains(shard);
  }

  /** Throws unless the cache has a workspace's objects, or the kind is known not to be had. */
  void requireListed(String workspace) {
    if (!unlisted.isEmpty()
        && (required || availability == Availability.LISTED || availability == Availability.LOADING)
        && unlisted.contains(requireNonNullElse(all.kube().provider().shardOf(workspace), ""))) {
      throw new NotKnownException(kind + " have not been listed at the workspace's shard");
    }
  }

  void apply(Update update) {
    if (update instanceof Update.Put put) {
      take(put.object().key(), put.object(), put.listed());
    } else if (update instanceof Update.Removed removed) {
      take(removed.object().key(), null, false);
    } else if (update instanceof Update.State state) {
      become(state);
    } else {
      cache.rewind();
      rewound = true;
    }
  }

  private void become(Update.State state) {
    boolean listed = state.availability() == Availability.LISTED;
    problem = state.problem();
    rewound = false;
    ready |= listed || (!required && !problem.isEmpty());
    if (listed) {
      cache.unlisted().forEach(this::confirm);
    } else if (required && state.availability() != Availability.LOADING) {
      all.kube().problems().report(problem);
    }
    if (!unlisted.equals(state.unlisted())) {
      unlisted = state.unlisted();
      all.shardListed();
    }
    if (availability != state.availability()) {
      availability = state.availability();
      for (WatchOptions<?> watch : watches) {
        Callbacks.run(
            () -> watch.onAvailability.accept(availability, all.loop()),
            fault -> LOG.warn("Controller {}: a listener failed", all.controller(), fault));
      }
    }
  }

  private void confirm(ObjectVersion created) {
    all.absences()
        .confirm(
            this,
            created,
            () -> {
              cache.watched(created.key(), null, true);
              announce(created.key(), created, null, false);
            });
  }

  private void take(Key key, @Nullable ObjectVersion next, boolean skips) {
    boolean known = next != null && !skips && cache.awaitsEcho(key);
    ObjectVersion before = cache.watched(key, next, skips);
    if (before != null || next != null) {
      announce(key, before, next, known);
    }
    if (rewound && skips && trigger != null) {
      all.loop().enqueue(key, "the server was restored");
    }
  }

  private void announce(
      Key key, @Nullable ObjectVersion before, @Nullable ObjectVersion after, boolean known) {
    mapping.changed(key, before, after);
    if (trigger != null) {
      trigger.changed(before, after, known);
    }
    if (after == null) {
      all.forgetIfUnused(key.workspace());
    }
  }
}
