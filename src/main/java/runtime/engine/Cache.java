package runtime.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import kube.Key;
import kube.client.ObjectVersion;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One controller's objects of one kind, showing its own writes and fresh reads ahead of the watch.
 *
 * <p>Not every server promises ordered versions, so "ahead" is found by elimination: an answer that
 * the watch has not delivered while the call was out must be newer, and stays until the watch
 * delivers it. Only where a list has skipped versions are they compared, if they are numbers.
 */
final class Cache {
  private static final Logger LOG = LoggerFactory.getLogger(Cache.class);

  /** What is known of a key while calls are out for it, or an answer is ahead of the watch. */
  private static final class PendingWrite {
    /** The versions that the watch has shown since the first of the calls went out. */
    final Set<String> delivered = new HashSet<>();

    /**
     * The uids that it has shown as deleted. The write that ends one may answer with a version that
     * no event has.
     */
    final Set<String> deleted = new HashSet<>(0);

    @Nullable ObjectVersion watched;

    /** The answer that is shown in place of the watch's version. */
    @Nullable ObjectVersion ahead;

    /** The watch may have passed versions by in that time, so elimination proves nothing. */
    boolean skipped;

    /** The answer that is ahead came from a run's write to its own object. */
    boolean echo;

    boolean obsolete;
    int calls;
  }

  private record Filing(String index, String value) {
    /** Where the objects are filed that no index can be asked about. */
    static final Filing SUMMARIES = new Filing("", "");
  }

  /** Stands for every workspace in a search. */
  static final String ANYWHERE = "";

  private final Map<String, Map<Key, ObjectVersion>> byWorkspace = new HashMap<>();
  private final Map<Key, PendingWrite> pending = new HashMap<>();
  private final Map<String, Function<ObjectVersion, Collection<String>>> indexes = new HashMap<>();
  private final Map<Filing, Map<String, Set<Key>>> filed = new HashMap<>();
  private final Map<Key, Set<Filing>> filings = new HashMap<>();

  void addIndexes(Map<String, Function<ObjectVersion, Collection<String>>> more) {
    indexes.putAll(more);
  }

  @Nullable ObjectVersion get(Key key) {
    return byWorkspace.getOrDefault(key.workspace(), Map.of()).get(key);
  }

  Collection<ObjectVersion> in(String workspace) {
    return byWorkspace.getOrDefault(workspace, Map.of()).values();
  }

  Set<String> workspaces() {
    return byWorkspace.keySet();
  }

  /** The objects that an index has under a value. Any of the {@link #summaries} may belong too. */
  List<ObjectVersion> filed(String index, String workspace, String value) {
    if (!indexes.containsKey(index)) {
      throw new IllegalArgumentException("no index is named " + index);
    }
    return under(new Filing(index, value), workspace);
  }

  /** The objects that the indexes lack, because their content is not cached. */
  List<ObjectVersion> summaries(String workspace) {
    return under(Filing.SUMMARIES, workspace);
  }

  /** Whether an index would have a whole object under a value. */
  boolean belongs(ObjectVersion whole, String index, String value) {
    return filingsOf(whole).contains(new Filing(index, value));
  }

  private List<ObjectVersion> under(Filing filing, String workspace) {
    Map<String, Set<Key>> keys = filed.getOrDefault(filing, Map.of());
    return (workspace.equals(ANYWHERE)
            ? keys.values().stream().flatMap(Set::stream)
            : keys.getOrDefault(workspace, Set.of()).stream())
        .map(key -> requireNonNull(get(key)))
        .toList();
  }

  /** Forgets a workspace that the watch no longer shows, and what is still to be answered there. */
  void drop(String workspace) {
    for (Key key : List.copyOf(pending.keySet())) {
      if (key.workspace().equals(workspace)) {
        requireNonNull(pending.remove(key)).obsolete = true;
      }
    }
    List.copyOf(in(workspace)).forEach(object -> show(object.key(), null));
  }

  /** Forgets every answer that is ahead of the watch: the history that it was part of is gone. */
  void rewind() {
    for (Key key : List.copyOf(pending.keySet())) {
      PendingWrite write = requireNonNull(pending.remove(key));
      write.obsolete = true;
      if (write.ahead != null) {
        show(key, write.watched);
      }
    }
  }

  /** Whether the key's own run has written the watch's next version or a later one. */
  boolean awaitsEcho(Key key) {
    PendingWrite write = pending.get(key);
    return write != null && write.ahead != null && write.echo;
  }

  /**
   * Takes the watch's next version, or null for a delete, and returns its previous one.
   *
   * @param skips whether versions may have been left out before this one
   */
  @Nullable ObjectVersion watched(Key key, @Nullable ObjectVersion next, boolean skips) {
    PendingWrite write = pending.get(key);
    if (write == null) {
      return show(key, next);
    }
    ObjectVersion before = write.watched;
    write.watched = next;
    write.skipped |= skips;
    if (next != null) {
      write.delivered.add(next.version());
    } else if (before != null) {
      write.deleted.add(before.uid());
    }
    if (write.ahead == null || hasCaughtUp(write.ahead, before, next, skips)) {
      write.ahead = null;
      show(key, next);
      retire(key, write);
    }
    return before;
  }

  private static boolean hasCaughtUp(
      ObjectVersion ahead,
      @Nullable ObjectVersion before,
      @Nullable ObjectVersion next,
      boolean skips) {
    if (next == null) {
      return before == null || before.uid().equals(ahead.uid());
    }
    return ahead.version().equals(next.version())
        || (skips && !isNewer(ahead, next))
        || isNewer(next, ahead);
  }

  private static boolean isNewer(ObjectVersion one, ObjectVersion other) {
    return ObjectVersion.isNewer(one.version(), other.version());
  }

  /**
   * Notes that a list is complete, and returns what runs created and the watch has not shown. The
   * list may have passed over such an object's whole life, so that no event will ever come for it.
   */
  List<ObjectVersion> listed() {
    pending.values().forEach(write -> write.skipped |= write.watched == null);
    return pending.values().stream()
        .filter(write -> write.watched == null && write.ahead != null)
        .map(write -> requireNonNull(write.ahead))
        .toList();
  }

  /** Whether this version is still shown, while the watch has none. */
  boolean isUnlisted(ObjectVersion created) {
    PendingWrite write = pending.get(created.key());
    return write != null && write.watched == null && created.equals(write.ahead);
  }

  /**
   * Notes that a call is going out whose answer is the key's newest version.
   *
   * @param echo whether the call is a run's write to its own object
   * @param unlisted is given an answer that {@link #listed} came too early to return
   * @return what must be given that answer once the call is over, or null if there was none
   */
  Consumer<@Nullable ObjectVersion> expect(
      Key key, boolean echo, Consumer<ObjectVersion> unlisted) {
    PendingWrite write = pending.computeIfAbsent(key, unused -> new PendingWrite());
    if (write.calls++ == 0) {
      write.delivered.clear();
      write.deleted.clear();
      write.skipped = false;
      write.watched = write.ahead == null ? get(key) : write.watched;
      if (write.watched != null) {
        write.delivered.add(write.watched.version());
      }
    }
    return answer -> {
      answered(key, write, answer, echo);
      if (answer != null && write.skipped && isUnlisted(answer)) {
        unlisted.accept(answer);
      }
    };
  }

  private void answered(Key key, PendingWrite write, @Nullable ObjectVersion answer, boolean echo) {
    if (write.obsolete) {
      return;
    }
    write.calls--;
    if (answer != null
        && !write.delivered.contains(answer.version())
        && !write.deleted.contains(answer.uid())
        && (!write.skipped || write.watched == null || isNewer(answer, write.watched))
        && (write.ahead == null || !isNewer(write.ahead, answer))) {
      write.ahead = answer;
      write.echo = echo;
      show(key, answer);
    }
    retire(key, write);
  }

  private void retire(Key key, PendingWrite write) {
    if (write.calls == 0 && write.ahead == null) {
      pending.remove(key);
    }
  }

  private @Nullable ObjectVersion show(Key key, @Nullable ObjectVersion object) {
    Map<Key, ObjectVersion> objects =
        byWorkspace.computeIfAbsent(key.workspace(), id -> new HashMap<>(4));
    ObjectVersion before = object == null ? objects.remove(key) : objects.put(key, object);
    if (objects.isEmpty()) {
      byWorkspace.remove(key.workspace());
    }
    if (!indexes.isEmpty()) {
      refile(key, object);
    }
    return before;
  }

  private void refile(Key key, @Nullable ObjectVersion object) {
    for (Filing old : requireNonNullElse(filings.remove(key), Set.<Filing>of())) {
      requireNonNull(filed.get(old))
          .computeIfPresent(
              key.workspace(), (id, keys) -> keys.remove(key) && keys.isEmpty() ? null : keys);
      filed.remove(old, Map.of());
    }
    if (object == null) {
      return;
    }
    Set<Filing> under = object.isWhole() ? filingsOf(object) : Set.of(Filing.SUMMARIES);
    for (Filing filing : under) {
      filed
          .computeIfAbsent(filing, unused -> new HashMap<>(2))
          .computeIfAbsent(key.workspace(), unused -> new HashSet<>(4))
          .add(key);
    }
    filings.put(key, under);
  }

  private Set<Filing> filingsOf(ObjectVersion object) {
    Key key = object.key();
    Set<Filing> under = new HashSet<>();
    indexes.forEach(
        (index, values) ->
            Callbacks.run(
                () -> values.apply(object).forEach(value -> under.add(new Filing(index, value))),
                fault -> LOG.warn("{} is left out of index {}: {}", key, index, fault.toString())));
    return Set.copyOf(under);
  }
}
