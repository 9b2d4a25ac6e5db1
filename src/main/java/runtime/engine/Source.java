package runtime.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import kube.ApiException;
import kube.Availability;
import kube.Key;
import kube.Kind;
import kube.NotKnownException;
import kube.client.ObjectVersion;
import kube.watch.Endpoints;
import kube.watch.Selection;
import kube.watch.Update;
import kube.workspaces.Kube;
import kube.workspaces.Provider;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.Contexts;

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
  private final Selection selection;
  private final Sources all;
  private final Cache cache = new Cache();
  private final Mapping mapping;
  private final List<WatchOptions<?>> watches = new ArrayList<>();
  private @Nullable Trigger trigger;
  private Availability availability = Availability.LOADING;
  private Set<String> unlisted = Set.of();
  private Set<String> roots = Set.of();

  /** The workspaces that the watch has stopped showing, and has not listed again. */
  private final Set<String> excluded = new HashSet<>();

  private String problem = "";
  private boolean required;
  private boolean owned;
  private boolean ready;

  /** After a rewind, equal generations need not mean equal specs. */
  private boolean rewound;

  Source(Kind<?> kind, String export, Selection selection, Sources all) {
    this.selection = selection;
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
    owned |= watch.owned;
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

  Selection selection() {
    return selection;
  }

  /** Whether an object may exist that the cache lacks, so that only the server can say "absent". */
  boolean isSelective() {
    return selection.isSelective();
  }

  /** Whether the controller has declared children of this kind. */
  boolean isOwned() {
    return owned;
  }

  /** Whether a change in one workspace can matter to no run in another. */
  boolean staysInWorkspace() {
    return watches.stream().allMatch(watch -> watch.mapper == null && watch.observer == null);
  }

  /** Whether a cached version can be handed to a reconciler as it is. */
  boolean holdsWhole(ObjectVersion cached) {
    return cached.isWhole() && !selection.metadataOnly();
  }

  /** Reads an object that the watch does not show, if a selector can be why. */
  Uni<Optional<ObjectVersion>> findUnselected(Key key) {
    Kube kube = all.kube();
    return isSelective()
            && kube.provider().collection(export, kind, key.workspace(), key.namespace()) != null
        ? kube.fetch(export, kind, key)
        : Uni.createFrom().item(Optional.empty());
  }

  /**
   * Sends a call whose answer is the key's newest version, and shows that answer in the cache. One
   * that the watch will never show is left out, since nothing would ever replace it.
   *
   * @param echo whether the call is a run's write to its own object
   */
  <A> Uni<A> track(
      Key key,
      Uni<A> call,
      Function<A, @Nullable ObjectVersion> versionIn,
      boolean echo,
      Context context) {
    return Uni.createFrom()
        .deferred(
            () -> {
              Consumer<@Nullable ObjectVersion> answered = cache.expect(key, echo, this::confirm);
              return call.onTermination()
                  .invoke(
                      (answer, failure, cancelled) -> {
                        ObjectVersion version = answer == null ? null : versionIn.apply(answer);
                        Contexts.run(
                            context, () -> answered.accept(willShow(version) ? version : null));
                      });
            });
  }

  private boolean willShow(@Nullable ObjectVersion version) {
    return version != null
        && (cache.get(version.key()) != null
            || (follows(version.key().workspace()) && selection.selects(version)));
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
    return shard == null ? !unlisted.isEmpty() : isUnlisted(shard);
  }

  /**
   * Throws unless an object that the cache lacks can be taken for absent, selectors aside.
   *
   * @param workspace one, or {@link Cache#ANYWHERE} for all that are served
   */
  void requireReadable(String workspace) {
    if (!required && availability == Availability.FORBIDDEN) {
      throw new ApiException(problem, 403, "", Duration.ZERO);
    } else if (!required && availability == Availability.ABSENT) {
      return;
    } else if (workspace.equals(Cache.ANYWHERE)) {
      requireKnown(unlisted.isEmpty());
    } else if (!selection.everywhere() && !all.kube().caches(workspace)) {
      throw new IllegalArgumentException(
          all.kube().provider().pathOf(workspace)
              + " is not served, so its "
              + kind
              + " are not cached; to read there, use readsUnder");
    } else {
      requireListed(workspace);
    }
  }

  /** Throws while a served workspace's objects have yet to be listed. */
  void requireListed(String workspace) {
    Provider provider = all.kube().provider();
    requireKnown(
        (unlisted.isEmpty() || !isUnlisted(requireNonNullElse(provider.shardOf(workspace), "")))
            // A namespace that has been deleted is followed by no watch, and has no objects.
            && (follows(workspace) || provider.incarnation(workspace) == null));
  }

  private void requireKnown(boolean known) {
    if (!known) {
      throw new NotKnownException(kind + " have not been listed in the workspace");
    }
  }

  private boolean isUnlisted(String shard) {
    return unlisted.contains(shard) || unlisted.contains(Endpoints.serverOf(shard));
  }

  /** Whether the watch has got as far as the provider, which may have just begun to serve there. */
  private boolean follows(String workspace) {
    Provider provider = all.kube().provider();
    if (selection.everywhere() || provider.hasFixedScope() || provider.isClusterScope(workspace)) {
      return true;
    }
    return !excluded.contains(workspace)
        && (provider.movesWorkspaces()
            || !kind.namespaced()
            || roots.contains(provider.shardOf(workspace)));
  }

  void apply(Update update) {
    if (update instanceof Update.Put put) {
      take(put.object().key(), put.object(), put.listed());
    } else if (update instanceof Update.Removed removed) {
      take(removed.object().key(), null, removed.listed());
    } else if (update instanceof Update.State state) {
      become(state);
    } else if (update instanceof Update.Excluded left) {
      excluded.add(left.workspace());
      if (trigger != null) {
        // A last run, which is skipped, ends each key's timer and what the page shows of it.
        cache.in(left.workspace()).forEach(one -> all.loop().enqueue(one.key(), "workspace left"));
      }
      cache.drop(left.workspace());
      all.forgetIfUnused(left.workspace());
    } else if (update instanceof Update.Included back) {
      excluded.remove(back.workspace());
      all.shardListed();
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
      cache.listed().forEach(this::confirm);
    } else if (required && state.availability() != Availability.LOADING) {
      all.kube().problems().report(problem);
    }
    roots = state.roots();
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
    if (rewound && skips && next != null && trigger != null) {
      all.loop().enqueue(key, "the server was restored");
    }
  }

  private void announce(
      Key key, @Nullable ObjectVersion before, @Nullable ObjectVersion after, boolean known) {
    // Whoever gains the workspace runs all its objects, so another replica's change needs no read.
    if (!requireNonNull(after == null ? before : after).isStub() || all.needsWhole(this, key)) {
      mapping.changed(key, before, after);
    }
    if (trigger != null) {
      trigger.changed(before, after, known);
    }
    if (after == null) {
      all.forgetIfUnused(key.workspace());
    }
  }
}
