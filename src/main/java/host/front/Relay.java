package host.front;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import settings.Address;

/** The open connections of a front, by backend, and their counts. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing is left to do when a close fails.
final class Relay {
  private static final Logger LOG = LoggerFactory.getLogger(Relay.class);

  private final Bootstrap dialler;
  private final Limits limits;
  private final Map<String, Set<Link>> links = new HashMap<>();
  private int total;
  private boolean warnedOfLimit;
  private long accepted;
  private long dialFailures;
  private long idleClosed;

  Relay(Bootstrap dialler, Limits limits) {
    this.dialler = dialler;
    this.limits = limits;
  }

  /** Connects a new client to the backend, which is empty if none is set. */
  void accept(Channel client, String backend) {
    accepted++;
    if (backend.isEmpty()) {
      dialFailures++;
      client.close();
    } else if (total >= limits.connections()) {
      if (!warnedOfLimit) {
        LOG.warn("The front has {} connections, and closes new ones", total);
      }
      warnedOfLimit = true;
      client.close();
    } else {
      Link link = new Link(client, (ended, why) -> forget(backend, ended, why));
      links.computeIfAbsent(backend, unused -> new HashSet<>()).add(link);
      total++;
      link.dial(dialler.clone(), Address.parse(backend), limits);
    }
  }

  /** Closes the connections to a backend and says how many there were. */
  int drain(String backend) {
    List<Link> doomed = List.copyOf(links.getOrDefault(backend, Set.of()));
    doomed.forEach(link -> link.close(Link.End.CLOSED));
    return doomed.size();
  }

  void drainAll() {
    List.copyOf(links.keySet()).forEach(this::drain);
  }

  Protocol.Status status(State state) {
    Map<String, Integer> open = new HashMap<>();
    links.forEach((backend, its) -> open.put(backend, its.size()));
    return new Protocol.Status(
        state.address(),
        state.backend(),
        state.generation(),
        state.switchedAt(),
        open,
        accepted,
        dialFailures,
        idleClosed,
        state.holds(),
        false,
        ProcessHandle.current().pid());
  }

  private void forget(String backend, Link link, Link.End why) {
    links.computeIfPresent(backend, (same, its) -> its.remove(link) && its.isEmpty() ? null : its);
    total--;
    // One warning for each rush, not one for each connection at its edge.
    warnedOfLimit &= total > limits.connections() / 2;
    if (why == Link.End.DIAL_FAILED) {
      LOG.debug("The backend {} did not accept a connection", backend);
      dialFailures++;
    } else if (why == Link.End.IDLE) {
      idleClosed++;
    }
  }
}
