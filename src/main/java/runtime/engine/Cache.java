package runtime.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import kube.Key;
import kube.client.ObjectVersion;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.Contexts;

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
    final Set<String> delivered = new HashSet<>();
    @Nullable ObjectVersion watched;
    @Nullable ObjectVersion ahead;
    boolean skipped;
    boolean echo;
    boolean obsolete;
    int calls;
  }

  private record Filing(String index, String workspace, String value) {
    /** Where the objects are filed that no index can be asked about. */
    static Filing summaries(String workspace) {
      return new Filing("", workspace, "");
    }
  }

  private final Map<String, Map<Key, ObjectVersion>> byWorkspace = new HashMap<>();
  private final Map<Key, PendingWrite> leads = new HashMap<>();
  private final Map<String, Function<ObjectVersion, Collection<String>>> indexes = new HashMap<>();
  private final Map<Filing, Set<Key>> filed = new HashMap<>();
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

  /** {@code whole} gives the content of the objects that are cached as summaries. */
  List<ObjectVersion> byIndex(
      String index, String workspace, String value, UnaryOperator<List<ObjectVersion>> whole) {
    if (!indexes.containsKey(index)) {
      throw new IllegalArgumentException("no index is named " + index);
    }
    Filing filing = new Filing(index, workspace, value);
    return Stream.concat(
            under(filing).stream(),
            whole.apply(under(Filing.summaries(workspace))).stream()
                .filter(object -> filingsOf(object).contains(filing)))
        .toList();
  }

  private List<ObjectVersion> under(Filing filing) {
    return filed.getOrDefault(filing, Set.of()).stream()
        .map(key -> requireNonNull(get(key)))
        .toList();
  }

  /** Forgets every answer that is ahead of the watch: the history that it was part of is gone. */
  void rewind() {
    for (Key key : List.copyOf(leads.keySet())) {
      PendingWrite lead = requireNonNull(leads.remove(key));
      lead.obsolete = true;
      if (lead.ahead != null) {
        show(key, lead.watched);
      }
    }
  }

  /** Whether the key's own run has written the watch's next version or a later one. */
  boolean awaitsEcho(Key key) {
    PendingWrite lead = leads.get(key);
    return lead != null && lead.ahead != null && lead.echo;
  }

  /**
   * Takes the watch's next version, or null for a delete, and returns its previous one.
   *
   * @param skips whether versions may have been left out before this one
   */
  @Nullable ObjectVersion watched(Key key, @Nullable ObjectVersion next, boolean skips) {
    PendingWrite lead = leads.get(key);
    if (lead == null) {
      return show(key, next);
    }
    ObjectVersion before = lead.watched;
    lead.watched = next;
    lead.skipped |= skips || next == null;
    if (next != null) {
      lead.delivered.add(next.version());
    }
    if (lead.ahead == null || hasCaughtUp(lead.ahead, before, next, skips)) {
      lead.ahead = null;
      show(key, next);
      retire(key, lead);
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

  /** What we created and the watch has not shown. After a list, no event may ever come for it. */
  List<ObjectVersion> unlisted() {
    return leads.values().stream()
        .filter(lead -> lead.watched == null && lead.ahead != null)
        .map(lead -> requireNonNull(lead.ahead))
        .toList();
  }

  /** Whether this version is still one of {@link #unlisted}. */
  boolean isUnlisted(ObjectVersion created) {
    PendingWrite lead = leads.get(created.key());
    return lead != null && lead.watched == null && created.equals(lead.ahead);
  }

  /**
   * Sends a call whose answer is the key's newest version, and shows that answer.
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
              PendingWrite lead = leads.computeIfAbsent(key, unused -> new PendingWrite());
              if (lead.calls++ == 0) {
                lead.delivered.clear();
                lead.skipped = false;
                lead.watched = lead.ahead == null ? get(key) : lead.watched;
                if (lead.watched != null) {
                  lead.delivered.add(lead.watched.version());
                }
              }
              return call.onTermination()
                  .invoke(
                      (answer, failure, cancelled) -> {
                        ObjectVersion version = answer == null ? null : versionIn.apply(answer);
                        Contexts.run(context, () -> answered(key, lead, version, echo));
                      });
            });
  }

  private void answered(Key key, PendingWrite lead, @Nullable ObjectVersion answer, boolean echo) {
    if (lead.obsolete) {
      return;
    }
    lead.calls--;
    if (answer != null
        && !lead.delivered.contains(answer.version())
        && (!lead.skipped || (lead.watched != null && isNewer(answer, lead.watched)))
        && (lead.ahead == null || !isNewer(lead.ahead, answer))) {
      lead.ahead = answer;
      lead.echo = echo;
      show(key, answer);
    }
    retire(key, lead);
  }

  private void retire(Key key, PendingWrite lead) {
    if (lead.calls == 0 && lead.ahead == null) {
      leads.remove(key);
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
      filed.computeIfPresent(
          old, (filing, keys) -> keys.remove(key) && keys.isEmpty() ? null : keys);
    }
    if (object == null) {
      return;
    }
    Set<Filing> under =
        object.isWhole() ? filingsOf(object) : Set.of(Filing.summaries(key.workspace()));
    under.forEach(filing -> filed.computeIfAbsent(filing, unused -> new HashSet<>(4)).add(key));
    filings.put(key, under);
  }

  private Set<Filing> filingsOf(ObjectVersion object) {
    Key key = object.key();
    Set<Filing> under = new HashSet<>();
    indexes.forEach(
        (index, values) ->
            Callbacks.run(
                () ->
                    values
                        .apply(object)
                        .forEach(value -> under.add(new Filing(index, key.workspace(), value))),
                fault -> LOG.warn("{} is left out of index {}: {}", key, index, fault.toString())));
    return Set.copyOf(under);
  }
}
