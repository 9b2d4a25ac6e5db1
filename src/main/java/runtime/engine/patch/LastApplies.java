package runtime.engine.patch;

import java.util.LinkedHashMap;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * Says when an apply would change nothing. An object is compared with what the server made of the
 * last apply, so defaults, webhooks and canonical forms cause no second one. Confined to one
 * controller's event loop.
 */
public final class LastApplies {
  /** Forgetting an object costs at most one apply that changes nothing. */
  private static final int MOST = 50_000;

  private final Map<String, String> fingerprints = new LinkedHashMap<>(16, 0.75f, true);

  /** Whether neither the desired object nor the fields that it states have changed. */
  public boolean isSettled(Desired desired, String uid, JsonNode live) {
    if (!desired.wasAppliedTo(live)) {
      return false;
    }
    String last = fingerprints.get(uid);
    if (last == null && desired.isPartOf(live)) {
      record(desired, uid, live);
      return true;
    }
    return last != null && last.equals(desired.fingerprint(live));
  }

  /** Takes the server's answer to an apply. */
  public void record(Desired desired, String uid, JsonNode answer) {
    fingerprints.put(uid, desired.fingerprint(answer));
    if (fingerprints.size() > MOST) {
      fingerprints.remove(fingerprints.keySet().iterator().next());
    }
  }
}
