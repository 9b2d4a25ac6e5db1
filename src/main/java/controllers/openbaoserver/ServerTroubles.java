package controllers.openbaoserver;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import kube.Key;
import metrics.Meters;

/** Counts the servers that have each trouble, for the alerts. */
final class ServerTroubles {
  static final String DOWN = "down";
  static final String SEALED = "sealed";
  static final String UNSYNCED = "unsynced";
  static final String UNSAVED = "unsaved";
  static final String FULL = "full";

  private final Meters meters;
  private final Map<String, Set<Key>> troubled = new HashMap<>();

  ServerTroubles(Meters meters) {
    this.meters = meters;
  }

  /** Exports every count, so that an alert can tell none from no word. */
  void start() {
    for (String trouble : List.of(DOWN, SEALED, UNSYNCED, UNSAVED, FULL)) {
      export(trouble, troubled.computeIfAbsent(trouble, any -> new HashSet<>()).size());
    }
  }

  void set(Key server, Set<String> troubles) {
    troubled.forEach(
        (trouble, servers) -> {
          if (troubles.contains(trouble) ? servers.add(server) : servers.remove(server)) {
            export(trouble, servers.size());
          }
        });
  }

  private void export(String trouble, int count) {
    if (trouble.equals(SEALED)) {
      meters.sealedServers(count);
    } else {
      meters.troubledServers(trouble, count);
    }
  }
}
