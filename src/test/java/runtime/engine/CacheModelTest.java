package runtime.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import kube.Key;
import kube.client.ObjectVersion;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Holds {@link Cache} to a server, a watch that lags and lists again, and calls whose answers are
 * late or lost, in seeded orders.
 */
class CacheModelTest {
  private static final Key KEY = Key.of("acme", "a");

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void itShowsOwnWritesNeverGoesBackAndEndsAsTheServerIs(boolean numbered) {
    int ahead = 0;
    for (int seed = 0; seed < 3000; seed++) {
      ahead += new Story(seed, numbered).play();
    }
    assertThat(ahead).as("steps with an answer ahead of the watch").isGreaterThan(10_000);
  }

  /** One key's life. A position is an index into the server's history. */
  private static final class Story {
    private final Random random;
    private final boolean numbered;
    private final Cache cache = new Cache();

    /** Each state that the key has had; null for none. */
    private final List<ObjectVersion> history = new ArrayList<>(Collections.singleton(null));

    private final List<Call> calls = new ArrayList<>();
    private final List<String> steps = new ArrayList<>();

    /** The creations that are still to be read from the server, as {@link UnlistedCreates} does. */
    private final List<ObjectVersion> doubted = new ArrayList<>();

    private int watched;

    /** The cache may show nothing older than this. */
    private int floor;

    /** Up to here a read has told more than the watch, which may then show it all again. */
    private int settled;

    private static final class Call {
      Consumer<ObjectVersion> answer;
      int landed = -1;
    }

    Story(int seed, boolean numbered) {
      random = new Random(seed);
      this.numbered = numbered;
      steps.add("seed " + seed);
      cache.addIndexes(Map.of("version", object -> List.of(object.version())));
    }

    int play() {
      int ahead = 0;
      for (int step = 0; step < 60; step++) {
        switch (random.nextInt(10)) {
          case 0 -> write("another writes");
          case 1 -> delete();
          case 2, 3 -> deliver();
          case 4 -> list();
          case 5 -> send();
          case 6 -> confirmCreates();
          default -> advance();
        }
        check();
        ahead += cache.get(KEY) != null && history.indexOf(cache.get(KEY)) > watched ? 1 : 0;
      }
      while (!calls.isEmpty()) {
        advance();
      }
      while (watched < latest()) {
        deliver();
      }
      confirmCreates();
      assertThat(cache.get(KEY)).as("%s", steps).isSameAs(history.get(latest()));
      assertThat(cache.awaitsEcho(KEY)).as("%s", steps).isFalse();
      return ahead;
    }

    private int latest() {
      return history.size() - 1;
    }

    private void write(String who) {
      ObjectVersion last = history.get(latest());
      int position = history.size();
      String version = numbered ? "" + position : "v" + random.nextInt();
      history.add(
          new ObjectVersion(
              KEY, last == null ? "u" + position : last.uid(), version, 1, false, new byte[0]));
      steps.add(who + " " + position);
    }

    private void delete() {
      if (history.get(latest()) != null) {
        history.add(null);
        steps.add("deleted " + latest());
      }
    }

    private void deliver() {
      if (watched < latest()) {
        cache.watched(KEY, history.get(++watched), false);
        steps.add("delivered " + watched);
      }
    }

    /** After a list only ordered versions tell which is newer, so others get none. */
    private void list() {
      if (numbered) {
        ObjectVersion before = history.get(watched);
        watched += random.nextInt(history.size() - watched);
        if (before != history.get(watched)) {
          cache.watched(KEY, history.get(watched), true);
        }
        steps.add("listed " + watched);
        doubted.addAll(cache.listed());
      }
    }

    private void confirmCreates() {
      ObjectVersion now = history.get(latest());
      if (doubted.stream()
          .anyMatch(
              one -> cache.isUnlisted(one) && (now == null || !now.uid().equals(one.uid())))) {
        cache.watched(KEY, null, true);
        steps.add("found gone");
        // What the watch still has to deliver may be older than that read.
        floor = watched;
        settled = latest();
      }
      doubted.clear();
    }

    private void send() {
      if (calls.size() < (numbered ? 3 : 1)) {
        Call call = new Call();
        call.answer = cache.expect(KEY, true, doubted::add);
        calls.add(call);
        steps.add("sent");
      }
    }

    private void advance() {
      if (calls.isEmpty()) {
        return;
      }
      Call call = calls.get(random.nextInt(calls.size()));
      if (call.landed < 0) {
        if (random.nextInt(3) > 0) {
          write("we write");
        }
        call.landed = latest();
        return;
      }
      calls.remove(call);
      ObjectVersion answer = random.nextInt(6) == 0 ? null : history.get(call.landed);
      call.answer.accept(answer);
      steps.add("answered " + (answer == null ? "nothing" : call.landed));
      floor = answer == null || call.landed <= settled ? floor : Math.max(floor, call.landed);
    }

    private void check() {
      ObjectVersion shown = cache.get(KEY);
      floor = Math.max(floor, watched);
      int position =
          shown == null
              ? history.subList(floor, history.size()).indexOf(null) + floor
              : history.indexOf(shown);
      if (!doubted.contains(shown)) {
        assertThat(position).as("%s", steps).isGreaterThanOrEqualTo(floor);
        floor = position;
      }
      if (shown != null) {
        assertThat(cache.filed("version", KEY.workspace(), shown.version())).containsExactly(shown);
      }
      assertThat(cache.in(KEY.workspace())).hasSize(shown == null ? 0 : 1);
    }
  }
}
