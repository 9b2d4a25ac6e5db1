package settings;

import static settings.SettingsException.check;

import java.time.Duration;
import settings.text.Default;

/**
 * The {@code history} section: how much is remembered of who held which value.
 *
 * @param retention how long a holding is remembered after it has ended
 * @param maxEntries how many are remembered of each top-level tenant, for subnets and for ports
 */
public record HistorySettings(
    @Default("30d") Duration retention, @Default("10000") int maxEntries) {
  public HistorySettings {
    check(retention.toSeconds() >= 1, "retention", "must be at least 1s");
    check(1 <= maxEntries && maxEntries <= 1_000_000, "maxEntries", "must be 1 to 1000000");
  }
}
