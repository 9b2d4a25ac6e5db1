package kube;

import java.util.function.BiFunction;

/** What a watch keeps of each object. Confined to {@link Kube}'s context. */
interface Retention {
  /** For objects that no tenant writes. */
  Retention WHOLE = (root, object) -> object;

  /** Returns what to keep of an object that the endpoint showed. */
  Stored keep(String root, Stored object);

  /** Takes back what {@link #keep} returned. */
  default void release(Stored kept) {}

  /** Keeps only what a function makes of each object, as its {@link Stored#attachment}. */
  static Retention digest(BiFunction<String, Stored, Object> digest) {
    return (root, object) -> object.digested(digest.apply(root, object));
  }
}
