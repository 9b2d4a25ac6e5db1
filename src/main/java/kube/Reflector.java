package kube;

import api.Resource;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.buffer.Buffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Mirrors one collection at one endpoint: list, watch, resume, and list again when the version has
 * expired. A failed or partial list changes nothing. Confined to {@link Kube}'s context.
 */
final class Reflector {
  private static final Logger LOG = LoggerFactory.getLogger(Reflector.class);
  private static final Backoff RETRY = new Backoff(Duration.ofMillis(50), Duration.ofSeconds(10));
  private static final Backoff ABSENT = new Backoff(Duration.ofMillis(50), Duration.ofMinutes(5));
  private static final int MAX_LINE = 16 << 20;

  /** The feed that this is part of. */
  interface Sink {
    void changed(List<Update> updates);

    void stateChanged();
  }

  private final Kube kube;
  private final String url;
  private final String kind;
  private final Keying keying;
  private final Sink sink;
  private Map<Key, Stored> objects = new HashMap<>();
  private Allowance allowance;
  private Update.State state = new Update.State(Availability.LOADING, "");
  private @Nullable String version;
  private @Nullable Cancellable step;
  private Buffer partial = Buffer.buffer(0);
  private int failures;
  private boolean following = true;

  Reflector(Kube kube, String url, String kind, Keying keying, Sink sink) {
    this.kube = kube;
    this.url = url;
    this.kind = kind;
    this.keying = keying;
    this.sink = sink;
    allowance = new Allowance(keying, kind);
  }

  Map<Key, Stored> objects() {
    return objects;
  }

  Update.State state() {
    return state;
  }

  boolean following() {
    return following;
  }

  /** Lists afresh; then watches, or if not {@code follow}, stops after that last list. */
  void start(boolean follow) {
    stop();
    following = follow;
    failures = 0;
    version = null;
    next();
  }

  void stop() {
    if (step != null) {
      step.cancel();
    }
  }

  private void next() {
    if (version == null) {
      Allowance fresh = new Allowance(keying, kind);
      step = kube.api().list(url, fresh).subscribe().with(all -> listed(all, fresh), this::failed);
    } else if (following) {
      partial = Buffer.buffer(0);
      long opened = System.nanoTime();
      String from = version;
      step =
          kube.api()
              .watch(url, from, kube.watchTime(), this::received)
              .subscribe()
              .with(end -> ended(from, opened), this::failed);
    }
  }

  private void listed(ApiClient.Listing listing, Allowance counted) {
    allowance = counted;
    Map<Key, Stored> before = objects;
    objects = new HashMap<>();
    List<Update> updates = new ArrayList<>();
    for (Stored item : listing.items()) {
      Stored old = before.remove(item.key());
      boolean same =
          old != null
              && old.version().equals(item.version())
              && old.isWithheld() == item.isWithheld();
      Stored kept = old == null ? item : same ? old : item.following(old);
      objects.put(kept.key(), kept);
      if (!same) {
        updates.add(new Update.Put(kept, true));
      }
    }
    before.values().forEach(old -> updates.add(new Update.Removed(old)));
    version = listing.version();
    state = new Update.State(Availability.LISTED, "");
    sink.changed(updates);
    sink.stateChanged();
    next();
  }

  private void received(Buffer chunk) {
    byte[] bytes = chunk.getBytes();
    List<Update> updates = new ArrayList<>();
    int start = 0;
    try {
      for (int i = 0; i < bytes.length; i++) {
        if (bytes[i] != '\n') {
          continue;
        } else if (partial.length() > 0) {
          byte[] line = partial.appendBytes(bytes, 0, i).getBytes();
          partial = Buffer.buffer(0);
          apply(StoredReader.event(line, 0, line.length, keying), updates);
        } else if (i > start) {
          apply(StoredReader.event(bytes, start, i - start, keying), updates);
        }
        start = i + 1;
      }
      if (partial.appendBytes(bytes, start, bytes.length - start).length() > MAX_LINE) {
        throw new IllegalStateException("a watch event of more than 16 MiB");
      }
    } finally {
      sink.changed(updates);
    }
  }

  private void apply(StoredReader.WatchEvent event, List<Update> updates) {
    Stored object = event.object();
    switch (event.type()) {
      case "ADDED", "MODIFIED" -> {
        Stored old = objects.get(object.key());
        allowance.release(old);
        Stored kept = allowance.admit(old == null ? object : object.following(old));
        objects.put(kept.key(), kept);
        updates.add(new Update.Put(kept, false));
      }
      case "DELETED" -> {
        allowance.release(objects.remove(object.key()));
        updates.add(new Update.Removed(object));
      }
      case "ERROR" -> {
        JsonNode status = object.tree();
        throw ApiException.refused(status.path("code").asInt(500), Json.bytes(status), null);
      }
      default -> {
        // A bookmark only moves the version.
      }
    }
    failures = 0;
    version = object.version();
  }

  /** Servers end watches routinely; only one that ends at once and empty is worth a pause. */
  private void ended(String from, long opened) {
    boolean barren = from.equals(version) && System.nanoTime() - opened < 500_000_000L;
    failures = barren ? failures + 1 : 0;
    kube.watchRestarted(kind, false);
    pause(barren ? RETRY.delay(failures) : Duration.ZERO);
  }

  private void failed(Throwable failure) {
    int code = failure instanceof ApiException refused ? refused.code() : 0;
    LOG.debug("Reading {} failed: {}", url, failure.getMessage());
    // "Too large resource version" is a 504, and means that the server's history was replaced.
    if (code == 403 || code == 404 || code == 410 || code == 504) {
      version = null;
    }
    kube.watchRestarted(kind, version == null);
    failures++;
    if (code == 403) {
      become(Availability.FORBIDDEN, ApiException.advice(failure));
    } else if (code == 404) {
      String what = kind.endsWith(Resource.GROUP) ? "Tenure's kinds are" : kind + " is";
      String how = kind.endsWith(Resource.GROUP) ? "run `tenure install`" : "install its schema";
      become(Availability.ABSENT, what + " not installed; " + how);
    } else if (code != 410 && failures > 2) {
      kube.report(ApiException.advice(failure));
    }
    Duration delay = (code == 404 ? ABSENT : RETRY).delay(failures);

    pause(ApiException.delayAfter(failure, delay));
  }

  private void become(Availability availability, String problem) {
    if (state.availability() != availability) {
      state = new Update.State(availability, problem);
      sink.stateChanged();
    }
  }

  private void pause(Duration delay) {
    step = Contexts.delay(kube.vertx(), delay).subscribe().with(ignored -> next());
  }
}
