package runtime;

import kube.Kube;
import kube.Notices;
import metrics.Meters;
import settings.Timeouts;

/** What the controllers of one Tenure have in common. */
public record Environment(
    Kube kube, Timeouts timeouts, Clock clock, Meters meters, Notices notices) {}
