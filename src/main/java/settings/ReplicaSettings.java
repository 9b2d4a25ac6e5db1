package settings;

import static settings.SettingsException.check;

import java.time.Duration;
import settings.text.Default;

/**
 * The {@code replicas} section.
 *
 * @param leaseDuration how long a replica's Lease must stay unchanged before the others take its
 *     workspaces, in whole seconds. A replica that cannot renew stops after two thirds of it.
 * @param renewInterval how often a replica renews its Lease; at most a third of the duration
 */
public record ReplicaSettings(
    @Default("15s") Duration leaseDuration, @Default("2s") Duration renewInterval) {

  public ReplicaSettings {
    check(
        leaseDuration.toSeconds() > 0
            && leaseDuration.toSeconds() <= 3600
            && leaseDuration.toNanosPart() == 0,
        "leaseDuration",
        "must be a whole number of seconds from 1s to 1h");
    check(renewInterval.toMillis() >= 10, "renewInterval", "must be at least 10ms");
    check(
        renewInterval.multipliedBy(3).compareTo(leaseDuration) <= 0,
        "renewInterval",
        "must be at most a third of leaseDuration");
  }

  /** How long a replica may work after it sent its last successful renewal. */
  public Duration renewDeadline() {
    return leaseDuration.multipliedBy(2).dividedBy(3);
  }
}
