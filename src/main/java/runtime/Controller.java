package runtime;

import static java.util.Objects.requireNonNullElse;

import api.Exported;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import kube.Key;
import kube.Kind;

/** A controller that a {@link ControllerBuilder} has registered. */
public interface Controller<T extends HasMetadata> {
  String name();

  /** Queues a key, from any thread and even before the controller has started. */
  void enqueue(Key key);
}
