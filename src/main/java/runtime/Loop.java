package runtime;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import java.util.Optional;
import java.util.Set;
import kube.Key;
import kube.Workspace;

/** A running controller, across all workspaces. Use it only on that controller's event loop. */
public interface Loop {
  /** The instance that Tenure is deployed on. Timers set here end with the controller. */
  Vertx vertx();

  /** Queues a key. The cause, a short fixed phrase, is what the key's history shows. */
  void enqueue(Key key, String cause);

  /** Queues every object of the controller's kind. */
  void enqueueAll(String cause);

  /** The cached objects of the workspace with this identity. */
  View view(String workspace);

  /** The workspace with this identity, if it binds the controller's export. */
  Optional<Workspace> workspace(String id);

  /** The existing workspace with this verified path, if it binds the controller's export. */
  Optional<Workspace> workspaceAt(String path);

  /** Each workspace as it appears, binds the controller's export or changes. */
  Multi<Workspace> engagements();

  /**
   * The uids of all objects of the controller's kind, from lists that are sent now. Only this
   * proves that an object is gone. It fails unless every shard answers in full, and is empty on kcp
   * while the export has no endpoint.
   */
  Uni<Optional<Set<String>>> liveUids();
}
