package faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import testkit.World;
import tools.jackson.databind.JsonNode;

/** Acquires host-side keys, asks other replicas for them again, and releases them. */
final class HostTraffic implements AutoCloseable {
  private static final int KEYS = 6;

  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final ScheduledFuture<?> acting;
  private final List<ReplicaProcess> replicas;
  private final History history;
  private final String workspace;
  private final Random random;

  /** Each key with its value, or empty while that is not known. A key is never used twice. */
  private final Map<String, String> held = new LinkedHashMap<>();

  private final Set<String> releasing = new LinkedHashSet<>();
  private int keys;
  private boolean paused;

  HostTraffic(World world, List<ReplicaProcess> replicas, History history, long seed) {
    this.replicas = replicas;
    this.history = history;
    workspace = world.path("w0");
    random = new Random(seed);
    acting = thread.scheduleWithFixedDelay(this::act, 0, 100, TimeUnit.MILLISECONDS);
  }

  synchronized void pause() {
    paused = true;
  }

  synchronized void resume() {
    paused = false;
  }

  /** Expects no value of the keys any more, which only a running replica's memory could save. */
  synchronized void forget() {
    history.forgetHost();
    releasing.addAll(held.keySet());
    held.clear();
  }

  /** Checks that the ledger has each key's value, and releases what else it has for the host. */
  synchronized void square(JsonNode pages) {
    Map<String, String> recorded = new HashMap<>();
    for (JsonNode entry : Checker.records(pages).filter(each -> !each.has("uid")).toList()) {
      String value = entry.path("value").asString();
      String key = entry.path("key").asString();
      recorded.put(
          (value.contains("/") ? "SUBNET" : "PORT") + key.substring(key.lastIndexOf('/')), value);
    }
    held.forEach(
        (key, value) -> assertThat(value).as("the host's " + key).isIn("", recorded.get(key)));
    recorded.keySet().removeAll(held.keySet());
    recorded.keySet().forEach(key -> replicas.forEach(replica -> call(replica, "release", key)));
    assertThat(recorded).as("released host-side keys").isEmpty();
    releasing.clear();
  }

  private synchronized void act() {
    if (paused) {
      return;
    }
    ReplicaProcess replica = replicas.get(random.nextInt(replicas.size()));
    if (!releasing.isEmpty() && random.nextBoolean()) {
      String key = List.copyOf(releasing).get(random.nextInt(releasing.size()));
      call(replica, "release", key).ifPresent(done -> releasing.remove(key));
      return;
    } else if (held.size() < KEYS) {
      held.put((random.nextInt(3) == 0 ? "PORT/" : "SUBNET/") + ++keys, "");
    }
    String key = List.copyOf(held.keySet()).get(random.nextInt(held.size()));
    String known = held.get(key);
    if (random.nextInt(4) == 0 && releasing.size() < KEYS) {
      history.hostHolds(key, "");
      held.remove(key);
      releasing.add(key);
      return;
    }
    String value = call(replica, "acquire", key).orElse(known);
    if (known.isEmpty() && !value.isEmpty()) {
      held.put(key, value);
      history.hostHolds(key, value);
    } else if (!value.equals(known)) {
      history
          .checker()
          .report("changed", 0, "the host's " + key + " from " + known + " to " + value);
    }
  }

  /** Empty if the replica refuses, is away or is slow. */
  private Optional<String> call(ReplicaProcess replica, String verb, String key) {
    try {
      URLConnection call =
          URI.create(
                  "http://127.0.0.1:%d/%s/%s?workspace=%s"
                      .formatted(replica.port(), verb, key, workspace))
              .toURL()
              .openConnection();
      call.setConnectTimeout(1000);
      call.setReadTimeout(1000);
      try (InputStream answer = call.getInputStream()) {
        return Optional.of(new String(answer.readAllBytes(), UTF_8));
      }
    } catch (IOException noAnswer) {
      return Optional.empty();
    }
  }

  @Override
  public void close() throws InterruptedException {
    assertThat(acting.isDone() && !acting.isCancelled())
        .as("the host's traffic broke off")
        .isFalse();
    thread.shutdown();
    assertThat(thread.awaitTermination(2, TimeUnit.MINUTES)).isTrue();
  }
}
