package verticles;

import io.vertx.core.Context;
import io.vertx.core.WorkerExecutor;
import kube.client.Connection;
import kube.kcp.KcpProvider;
import kube.workspaces.Kube;
import kube.workspaces.KubernetesProvider;
import metrics.Meters;
import settings.Settings;

/** Connects to the API server through the provider that the settings name. */
public final class Providers {
  private Providers() {}

  /** Call it on the event-loop context that the watches are to run on. */
  public static Kube connect(
      Context context,
      Settings settings,
      Connection connection,
      WorkerExecutor worker,
      Meters meters) {
    return new Kube(
        context,
        settings,
        connection,
        worker,
        meters,
        kube ->
            switch (settings.provider()) {
              case KUBERNETES -> new KubernetesProvider(kube, settings);
              case KCP -> new KcpProvider(kube, settings.kcp());
            });
  }
}
