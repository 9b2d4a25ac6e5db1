package kube.watch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import api.Resource;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.parsetools.RecordParser;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kube.ApiException;
import kube.Availability;
import kube.Key;
import kube.client.Failures;
import kube.client.ObjectScanner;
import kube.client.ObjectVersion;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import util.Contexts;
import util.ExponentialBackoff;
import util.Json;

/**
 * Mirrors one collection at one endpoint: list, watch, resume, and list again when the version has
 * expired. Only a complete, positive answer changes the objects, so no failure looks like a
 * deletion. Confined to the context of {@link Watches}.
 */
public final class Reflector {
  private static final Logger LOG = LoggerFactory.getLogger(Reflector.class);
  private static final ExponentialBackoff RETRY =
      new ExponentialBackoff(Duration.ofMillis(50), Duration.ofSeconds(5));
  private static final ExponentialBackoff ABSENT =
      new ExponentialBackoff(Duration.ofMillis(50), Duration.ofMinutes(5));

  /** A watch that ends sooner than this, having shown nothing, has failed. */
  private static final Duration STEADY = Duration.ofMillis(500);

  /** JSON may take six bytes for each byte of the largest object that a server accepts. */
  private static final int MAX_LINE = 20 << 20;

  /** Told of changes, with the endpoint that showed them. */
  public interface Sink {
    void changed(String root, List<Update> updates);

    void stateChanged();

    /** The endpoint has shown all that it has, by a list or by proof that it has nothing. */
    default void listed(String root) {}
  }

  private final Watches watches;
  private final WatchSpec spec;
  private final String root;
  private final String url;
  private final Sink sink;
  private final Retention retention;
  private final Resharding resharding;
  private Map<String, Map<Key, ObjectVersion>> objects = new HashMap<>();

  /** What the list in progress has shown so far. */
  private Map<String, Map<Key, ObjectVersion>> listing = new HashMap<>();

  private Update.State state = Update.State.LOADING;
  private @Nullable Cancellable step;

  /** The last version that was seen; a watch resumes from it while {@code resumable}. */
  private String version = "";

  private boolean resumable;

  /** The server may have been replaced since the version was seen. */
  private boolean suspect;

  /** The next list replaces every object, whatever its version. */
  private boolean distrusted;

  private boolean known;
  private boolean listingNow;
  private boolean missing;
  private boolean held = true;
  private @Nullable Long refusedSince;
  private int failures;

  /** Reads nothing before {@link #resume}. */
  Reflector(Watches watches, WatchSpec spec, String root, Sink sink) {
    this.watches = watches;
    this.spec = spec;
    this.root = root;
    this.sink = sink;
    url = spec.urlAt().apply(root);
    retention = spec.retention();
    resharding = new Resharding(watches, spec, url, this, updates -> sink.changed(root, updates));
  }

  public Set<String> workspaces() {
    return objects.keySet();
  }

  public Map<Key, ObjectVersion> in(String workspace) {
    return objects.getOrDefault(workspace, Map.of());
  }

  public Stream<ObjectVersion> objects() {
    return objects.values().stream().flatMap(some -> some.values().stream());
  }

  /** Its problem is empty while all is well, and until the first attempt has ended. */
  public Update.State state() {
    return state;
  }

  /** Whether the objects have been listed, or proven to be none, at least once. */
  boolean known() {
    return known;
  }

  /** Whether the objects are known and the watch is not broken. */
  public boolean current() {
    return known && state.problem().isEmpty();
  }

  public boolean tried() {
    // A shard that has just got its first binding fails a few calls, which is not being down.
    boolean passing = spec.strict() && failures < 4;
    return known || (!state.problem().isEmpty() && !passing);
  }

  void resume() {
    if (held) {
      held = false;
      failures = 0;
      next();
      if (!listingNow) {
        resharding.resume();
      }
    }
  }

  /** Stops reading and keeps the objects, because something that this depends on is not current. */
  void hold(Update.State cause) {
    stop();
    suspect = true;
    boolean refused = cause.availability() == Availability.FORBIDDEN;
    state = stateOf(refused ? Availability.FORBIDDEN : state.availability(), cause.problem());
  }

  void stop() {
    resharding.pause();
    held = true;
    if (step != null) {
      step.cancel();
    }
  }

  /** Lists at once if the last answer was 404. */
  void retryIfMissing() {
    if (missing) {
      restart();
    }
  }

  /** Lists afresh and trusts nothing that was seen before. */
  public void startOver() {
    distrusted = true;
    resumable = false;
    restart();
  }

  /** Lists again, as it must once a workspace whose objects it skipped is admitted. */
  public void relist() {
    resumable = false;
    restart();
  }

  /**
   * Keeps its objects as they are wanted now. The result tells when that has been tried, or at once
   * that the endpoint is down, in which case it follows when the endpoint is back.
   */
  public Future<Void> reshard() {
    Future<Void> tried = resharding.request();
    if (!held && !listingNow) {
      resharding.resume();
    }
    return held || !state.problem().isEmpty() ? Future.succeededFuture() : tried;
  }

  /** Drops a workspace's objects without reporting them, and says whether it had any. */
  public boolean forget(String workspace) {
    Map<Key, ObjectVersion> kept = requireNonNullElse(objects.remove(workspace), Map.of());
    Map<Key, ObjectVersion> listed = requireNonNullElse(listing.remove(workspace), Map.of());
    Stream.concat(kept.values().stream(), listed.values().stream())
        .distinct()
        .forEach(retention::release);
    return !kept.isEmpty() || !listed.isEmpty();
  }

  /** Stops, and reports every object as removed. */
  void clear() {
    stop();
    replace(new HashMap<>());
  }

  private void restart() {
    if (!held) {
      stop();
      resume();
    }
  }

  private void next() {
    if (!resumable) {
      list();
    } else if (suspect) {
      // A server accepts a watch from a version that it has never reached, and stays silent.
      step = watches.api().version(url).subscribe().with(this::compared, this::failed);
    } else {
      watch();
    }
  }

  private void compared(String present) {
    suspect = false;
    resumable = !ObjectVersion.isNewer(version, present);
    distrusted |= !resumable;
    next();
  }

  private void list() {
    Map<String, Map<Key, ObjectVersion>> listed = new HashMap<>();
    resharding.pause();
    listing = listed;
    listingNow = true;
    step =
        watches
            .api()
            .list(
                url,
                spec.keying(),
                spec.metadataOnly(),
                item -> {
                  if (spec.admits().test(item.key().workspace())) {
                    file(listed, keepListed(item));
                  }
                })
            .onTermination()
            .invoke(
                (at, failure, cancelled) -> {
                  listingNow = false;
                  listing = new HashMap<>();
                  if (at == null) {
                    forEachNotIn(listed, objects, retention::release);
                  }
                })
            .subscribe()
            .with(
                at -> listed(listed, at),
                failure -> {
                  resharding.resume();
                  failed(failure);
                });
  }

  /** An unchanged object is not kept twice, so a relist needs little more memory than the cache. */
  private ObjectVersion keepListed(ObjectVersion item) {
    ObjectVersion old = in(item.key().workspace()).get(item.key());
    boolean same = old != null && old.isSameAs(item);
    return same && !distrusted ? requireNonNull(old) : keep(item, old);
  }

  private ObjectVersion keep(ObjectVersion object, @Nullable ObjectVersion old) {
    return retention.keep(root, old == null ? object : object.following(old));
  }

  private void listed(Map<String, Map<Key, ObjectVersion>> listed, String at) {
    if (!distrusted && ObjectVersion.isNewer(version, at)) {
      forEachNotIn(listed, objects, retention::release);
      distrusted = true;
      list();
      return;
    } else if (distrusted && known) {
      sink.changed(root, List.of(new Update.Rewound()));
    }
    version = at;
    resumable = true;
    suspect = distrusted = missing = false;
    refusedSince = null;
    // A list that works says nothing of a watch that keeps failing.
    String problem = known && state.availability() == Availability.LISTED ? state.problem() : "";
    known = true;
    state = stateOf(Availability.LISTED, problem);
    replace(listed);
    // The next step comes first, since the sink may stop this reflector.
    watch();
    resharding.resume();
    sink.stateChanged();
  }

  private void replace(Map<String, Map<Key, ObjectVersion>> next) {
    Map<String, Map<Key, ObjectVersion>> before = objects;
    objects = next;
    List<Update> updates = new ArrayList<>();
    forEachNotIn(next, before, added -> updates.add(new Update.Put(added, true)));
    forEachNotIn(
        before,
        next,
        old -> {
          retention.release(old);
          if (!in(old.key().workspace()).containsKey(old.key())) {
            updates.add(new Update.Removed(old, true));
          }
        });
    sink.changed(root, updates);
    sink.listed(root);
  }

  private void watch() {
    List<Update> updates = new ArrayList<>();
    RecordParser lines =
        RecordParser.newDelimited("\n", line -> apply(line.getBytes(), updates))
            .maxRecordSize(MAX_LINE);
    Consumer<Buffer> receiver =
        chunk -> {
          try {
            lines.handle(chunk);
          } finally {
            sink.changed(root, List.copyOf(updates));
            updates.clear();
          }
        };
    String from = version;
    long opened = System.nanoTime();
    long steady = watches.vertx().setTimer(STEADY.toMillis(), id -> healed());
    step =
        watches
            .api()
            .watch(url, from, spec.metadataOnly(), watches.watchTime(), receiver)
            .onTermination()
            .invoke(() -> watches.vertx().cancelTimer(steady))
            .subscribe()
            .with(end -> ended(from, opened), this::failed);
  }

  private void healed() {
    failures = 0;
    become(Availability.LISTED, "");
  }

  private void apply(byte[] line, List<Update> updates) {
    if (line.length == 0) {
      return;
    }
    ObjectScanner.WatchEvent event = ObjectScanner.event(line, spec.keying());
    ObjectVersion object = event.object();
    switch (event.type()) {
      case "ADDED", "MODIFIED" -> {
        if (spec.admits().test(object.key().workspace())) {
          updates.add(put(object));
        }
      }
      case "DELETED" -> {
        ObjectVersion old = remove(object.key());
        if (old != null) {
          ObjectVersion last = keep(object, old);
          retention.release(last);
          updates.add(new Update.Removed(last, false));
        }
      }
      case "ERROR" -> {
        JsonNode status = object.tree();
        throw Failures.refused(status.path("code").asInt(500), Json.bytes(status), null);
      }
      default -> {
        // A bookmark only moves the version.
      }
    }
    version = object.version();
  }

  /** Keeps a version in place of the one before it. */
  Update put(ObjectVersion object) {
    return new Update.Put(file(objects, keep(object, remove(object.key()))), false);
  }

  private @Nullable ObjectVersion remove(Key key) {
    Map<Key, ObjectVersion> some = objects.get(key.workspace());
    ObjectVersion old = some == null ? null : some.remove(key);
    if (old != null) {
      retention.release(old);
      objects.remove(key.workspace(), Map.of());
    }
    return old;
  }

  /** Servers end watches routinely; only one that ends at once and empty has failed. */
  private void ended(String from, long opened) {
    if (from.equals(version) && System.nanoTime() - opened < STEADY.toNanos()) {
      failed(new IllegalStateException("the server at " + shard() + " ends each watch at once"));
    } else {
      watches.meters().watchRestarted(spec.kind(), false);
      pause(Duration.ZERO);
      healed();
    }
  }

  private void failed(Throwable failure) {
    if (watches.problems().isFatal(failure)) {
      return;
    }
    int code = failure instanceof ApiException refused ? refused.code() : 0;
    LOG.debug("Reading {} failed: {}", url, failure.getMessage());
    resumable &= !spec.strict() && code != 403 && code != 404 && code != 410 && code != 504;
    suspect |= code != 429;
    missing = code == 404;
    watches.meters().watchRestarted(spec.kind(), !resumable);
    failures++;
    Optional<Availability> absence = missing ? spec.absence().apply(root) : Optional.empty();
    boolean lasting = missing && !absence.equals(Optional.of(Availability.LOADING));
    pause(Failures.delayAfter(failure, (lasting ? ABSENT : RETRY).delay(failures)));
    if (lasting) {
      notServed(absence);
    } else if (code == 403) {
      refused(Failures.advice(failure));
    } else if (code != 410 && (failures > 1 || spec.strict())) {
      String problem = Failures.advice(failure);
      become(state.availability(), problem);
      if (failures > 3) {
        watches.problems().report(problem);
      }
    }
    if (failures == 4) {
      sink.stateChanged();
    }
  }

  /** Only a proof empties the mirror: a bare 404 may come from a server that is starting. */
  private void notServed(Optional<Availability> proven) {
    boolean ours = spec.kind().endsWith(Resource.GROUP);
    String problem =
        ours
            ? "Tenure's kinds are not installed; run `tenure install`"
            : spec.kind() + " is not installed; install its schema";
    if (proven.isPresent()) {
      known = true;
      replace(new HashMap<>());
    }
    Availability availability = proven.orElse(Availability.ABSENT);
    become(availability, availability == Availability.ABSENT ? problem : "");
  }

  /** A server that is starting answers 403 too, so a refusal counts only once it has lasted. */
  private void refused(String problem) {
    long now = System.nanoTime();
    refusedSince = requireNonNullElse(refusedSince, now);
    boolean lasting = now - refusedSince >= watches.refusalGrace(known).toNanos();
    become(lasting ? Availability.FORBIDDEN : state.availability(), problem);
    if (lasting && !Endpoints.serverOf(root).equals(root)) {
      // While any other namespace can be read, the kind's state does not tell of this one.
      watches.problems().report(problem);
    }
  }

  private void become(Availability availability, String problem) {
    Update.State next = stateOf(availability, problem);
    if (!next.equals(state)) {
      state = next;
      sink.stateChanged();
    }
  }

  private void pause(Duration delay) {
    step = Contexts.delay(watches.vertx(), delay).subscribe().with(ignored -> next());
  }

  private String shard() {
    return URI.create(root).getAuthority();
  }

  private static Update.State stateOf(Availability availability, String problem) {
    return new Update.State(availability, problem, Set.of());
  }

  private static ObjectVersion file(
      Map<String, Map<Key, ObjectVersion>> objects, ObjectVersion object) {
    Key key = object.key();
    objects.computeIfAbsent(key.workspace(), id -> new HashMap<>(2)).put(key, object);
    return object;
  }

  private static void forEachNotIn(
      Map<String, Map<Key, ObjectVersion>> these,
      Map<String, Map<Key, ObjectVersion>> those,
      Consumer<ObjectVersion> action) {
    these.forEach(
        (workspace, some) -> {
          Map<Key, ObjectVersion> others = those.getOrDefault(workspace, Map.of());
          some.values().stream().filter(one -> !one.equals(others.get(one.key()))).forEach(action);
        });
  }
}
