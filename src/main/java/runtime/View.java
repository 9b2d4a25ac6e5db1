package runtime;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.Optional;
import kube.Availability;
import kube.Kind;
import kube.RawObject;

/**
 * The cached objects of one workspace. Results are copies. Use it only on the controller's event
 * loop; a kind that the controller does not watch is an {@link IllegalArgumentException}.
 *
 * <p>What is not known is never shown as absent. A method throws {@link kube.NotKnownException}
 * while the workspace has not been listed, and {@link NotCachedException} for objects that the
 * cache does not hold whole. Let either end the run, which is then repeated. A workspace or kind
 * that may not be read is an error too.
 */
public interface View {
  /** Returns the named object. It throws {@link kube.UndecodableException} if that is malformed. */
  <R extends HasMetadata> Optional<R> get(Class<R> type, String name);

  /** The same in a given namespace of a kcp workspace. */
  <R extends HasMetadata> Optional<R> get(Class<R> type, String namespace, String name);

  /** Returns all objects of a kind by name, leaving out any that cannot be decoded. */
  <R extends HasMetadata> List<R> list(Class<R> type);

  /** Returns those for which {@link Watch#index} gave this value. */
  <R extends HasMetadata> List<R> byIndex(Class<R> type, String index, String value);

  /** Returns all objects of a kind undecoded and unordered, malformed ones too. */
  List<RawObject> raw(Kind<?> kind);

  /** Returns the named object undecoded. */
  Optional<RawObject> raw(Kind<?> kind, String name);

  /** Whether a watched kind can be listed at present. */
  Availability availability(Kind<?> kind);
}
