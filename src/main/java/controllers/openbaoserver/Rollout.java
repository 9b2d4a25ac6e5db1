package controllers.openbaoserver;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import kube.Key;

/**
 * Lets a few running servers at a time move to a new binary or setting. A server keeps its turn
 * until it is Ready again, so a change that breaks servers stops after the first few.
 */
final class Rollout {
  /** Once a profile has worked, a server that stays down is its own case, and holds up no other. */
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private record Turn(String profile, Instant since) {}

  private final int batch;
  private final Map<Key, Turn> turns = new HashMap<>();
  private final Set<String> proven = new HashSet<>();

  Rollout(int batch) {
    this.batch = batch;
  }

  /** Whether the server may restart under the profile now. */
  boolean enter(Key server, String profile, Instant now) {
    turns
        .values()
        .removeIf(turn -> proven.contains(turn.profile) && now.isAfter(turn.since.plus(PATIENCE)));
    if (turns.size() >= batch && !turns.containsKey(server)) {
      return false;
    }
    turns.put(server, new Turn(profile, now));
    return true;
  }

  void ready(Key server, String profile) {
    proven.add(profile);
    leave(server);
  }

  void leave(Key server) {
    turns.remove(server);
  }
}
