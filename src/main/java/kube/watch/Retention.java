package kube.watch;

import java.util.function.BiFunction;
import kube.Key;
import kube.client.ObjectVersion;
import kube.workspaces.Kube;

/** What a watch keeps of each object. Confined to {@link Kube}'s context. */
public interface Retention {
  /** For objects that no tenant writes. */
  Retention WHOLE = (root, object) -> object;

  /** Returns what to keep of an object that the endpoint showed. */
  ObjectVersion keep(String root, ObjectVersion object);

  /** Whether {@link #keep} would not make a stub of this object now. */
  default boolean wantsWhole(Key key) {
    return true;
  }

  /** Takes back what {@link #keep} returned. */
  default void release(ObjectVersion kept) {}

  /** Keeps only what a function makes of each object, as its {@link ObjectVersion#attachment}. */
  static Retention digest(BiFunction<String, ObjectVersion, Object> digest) {
    return (root, object) -> object.digested(digest.apply(root, object));
  }
}
