package runtime.engine;

import kube.workspaces.Kube;
import kube.workspaces.Notices;
import metrics.Meters;
import runtime.Clock;
import settings.Timeouts;

/** What the controllers of one Tenure have in common. */
public record Environment(
    Kube kube, Timeouts timeouts, Clock clock, Meters meters, Notices notices) {}
