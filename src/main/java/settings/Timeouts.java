package settings;

import static settings.SettingsException.check;

import java.time.Duration;
import settings.text.Default;

/**
 * The {@code timeouts} section.
 *
 * @param call the deadline of one API call
 * @param run the deadline of one reconcile
 * @param watch how long a watch is kept before it is resumed, which bounds a silent one
 * @param shutdown how long running reconciles get once a stop begins
 * @param hostRecheck how often values that the host was using are tried again
 */
public record Timeouts(
    @Default("30s") Duration call,
    @Default("2m") Duration run,
    @Default("1m") Duration watch,
    @Default("10s") Duration shutdown,
    @Default("30s") Duration hostRecheck) {

  public Timeouts {
    check(call.toMillis() > 0, "call", "must be at least 1ms");
    check(run.toMillis() > 0, "run", "must be at least 1ms");
    check(watch.toSeconds() > 0, "watch", "must be at least 1s");
    check(shutdown.toMillis() > 0, "shutdown", "must be at least 1ms");
    check(hostRecheck.toSeconds() > 0, "hostRecheck", "must be at least 1s");
  }
}
