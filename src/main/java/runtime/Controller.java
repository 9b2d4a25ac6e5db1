package runtime;

import io.fabric8.kubernetes.api.model.HasMetadata;
import kube.Key;

/** A controller that a {@link ControllerBuilder} has registered. */
public interface Controller<T extends HasMetadata> {
  /** Its name in logs, metrics and the replicas' Leases. Safe from any thread. */
  String name();

  /** Queues a key, from any thread and even before the controller has started. */
  void enqueue(Key key);
}
