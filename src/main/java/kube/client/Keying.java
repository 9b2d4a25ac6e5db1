package kube.client;

import kube.Key;

/** Makes an object's key from its {@code kcp.io/cluster} annotation, namespace and name. */
@FunctionalInterface
public interface Keying {
  /** Keeps all three as they are, for objects that belong to no tenant. */
  Keying VERBATIM = Key::new;

  Key keyOf(String cluster, String namespace, String name);
}
