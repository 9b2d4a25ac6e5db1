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
final class Links {
  private static final Logger LOG = LoggerFactory.getLogger(Links.class);

  private final Bootstrap dialler;
  private final FrontLimits limits;
  private final Map<String, Set<Link>> byBackend = new HashMap<>();
  private int total;
  private boolean warnedOfLimit;
  private long accepted;
  private long dialFailures;
  private long idleClosed;

  Links(Bootstrap dialler, FrontLimits limits) {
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
      byBackend.computeIfAbsent(backend, unused -> new HashSet<>()).add(link);
      total++;
      link.dial(dialler.clone(), Address.parse(backend), limits);
    }
  }

  /** Closes the connections to a backend and says how many there were. */
  int drain(String backend) {
    List<Link> open = List.copyOf(byBackend.getOrDefault(backend, Set.of()));
    open.forEach(link -> link.close(Link.LinkEnd.CLOSED));
    return open.size();
  }

  void drainAll() {
    List.copyOf(byBackend.keySet()).forEach(this::drain);
  }

  FrontStatus status(FrontState state) {
    Map<String, Integer> open = new HashMap<>();
    byBackend.forEach((backend, its) -> open.put(backend, its.size()));
    return new FrontStatus(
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

  private void forget(String backend, Link link, Link.LinkEnd why) {
    byBackend.computeIfPresent(
        backend, (same, its) -> its.remove(link) && its.isEmpty() ? null : its);
    total--;
    // One warning for each rush, not one for each connection at its edge.
    warnedOfLimit &= total > limits.connections() / 2;
    if (why == Link.LinkEnd.DIAL_FAILED) {
      LOG.debug("The backend {} did not accept a connection", backend);
      dialFailures++;
    } else if (why == Link.LinkEnd.IDLE) {
      idleClosed++;
    }
  }
}
