package kube.watch;

import java.util.Set;
import java.util.function.Predicate;
import kube.Key;
import kube.client.ObjectVersion;

/**
 * What one reader needs of a kind's objects. One that no reader needs whole is kept as a {@link
 * ObjectVersion#stub}, which is how replicas share the memory of their caches. A stub can still be
 * read from the server, so a wrong or late interest costs time and never correctness.
 *
 * @param whole asked on the watches' context
 * @param fields the scalar fields of metadata and status that it reads of the other objects
 */
public record Interest(Predicate<Key> whole, Set<String> fields) {
  public static final Interest ALL = new Interest(key -> true, Set.of());
}
