package host.front;

import java.time.Duration;

/**
 * What bounds a front.
 *
 * @param dial how long a backend gets to accept, the lookup of its name included
 * @param idle how long a connection may be silent in both directions
 * @param request how long a control client gets to finish its line
 * @param rebind how often a hold whose port is busy is bound again
 */
record FrontLimits(
    Duration dial, Duration idle, Duration request, Duration rebind, int connections, int holds) {

  static final FrontLimits DEFAULT =
      new FrontLimits(
          Duration.ofSeconds(5),
          Duration.ofMinutes(5),
          Duration.ofSeconds(10),
          Duration.ofSeconds(5),
          10_000,
          1_024);
}
