package runtime.engine;

import java.util.function.Consumer;
import kube.workspaces.Kube;
import kube.workspaces.Notices;
import metrics.Meters;
import org.jspecify.annotations.Nullable;
import runtime.Clock;
import settings.Timeouts;

/**
 * What the controllers of one Tenure have in common.
 *
 * @param instance the Tenure's name, which starts those of its threads
 * @param onWrite is told of each write that a run sends
 */
public record Environment(
    String instance,
    Kube kube,
    Timeouts timeouts,
    Clock clock,
    Meters meters,
    Notices notices,
    @Nullable Consumer<String> onWrite) {}
