package standin;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A logical cluster. Its name is unique only on its shard. Its cluster-scoped objects are in the
 * backing namespace {@link #id}, and those of its namespace {@code n} in {@code <id>--n}.
 */
final class Logical {
  final String id = randomName();
  final String name;
  final String path;
  volatile int shard;

  /** The kinds that it defines itself, as {@code plural.group}, which no binding can give it. */
  final Map<String, ObjectNode> crds = new ConcurrentHashMap<>();

  /** Whether it is between two shards. */
  volatile boolean migrating;

  /** Whether its owner has marked it inactive, which cancels its shard's wildcard watches. */
  volatile boolean inactive;

  final Map<String, Logical> children = new ConcurrentHashMap<>();
  final Map<String, JsonNode> schemas = new ConcurrentHashMap<>();
  final Map<String, Offer> exports = new ConcurrentHashMap<>();
  final Map<String, Offer.Binding> bindings = new ConcurrentHashMap<>();
  final Set<String> namespaces = ConcurrentHashMap.newKeySet();

  /** The kinds that it may hold objects of. */
  final Set<Served> used = ConcurrentHashMap.newKeySet();

  final Rbac rbac = new Rbac();
  final AtomicBoolean doomed = new AtomicBoolean();

  /** The path annotation of its LogicalCluster object, which its administrator can edit. */
  volatile String stamp;

  Logical(String name, String path, int shard) {
    this.name = name;
    this.path = path;
    this.shard = shard;
    stamp = path;
  }

  static String randomName() {
    return ThreadLocalRandom.current()
        .ints(16, 0, 36)
        .mapToObj(digit -> Integer.toString(digit, 36))
        .collect(Collectors.joining());
  }

  String backingNamespace(String inner) {
    return inner.isEmpty() ? id : id + "--" + inner;
  }

  /** Its binding of an export, or null. */
  Offer.Binding bindingOf(Offer export) {
    return bindings.values().stream().filter(one -> one.export == export).findAny().orElse(null);
  }

  /** The binding that gives it a kind, or null. */
  Offer.Binding bindingOf(Served kind) {
    return bindings.values().stream().filter(one -> one.serves(kind)).findAny().orElse(null);
  }

  Stream<Served> kinds() {
    return Stream.concat(
        Stream.concat(
            Served.BUILT_IN.stream(),
            Served.POOLS.stream().filter(kind -> crds.containsKey(kind.resource()))),
        bindings.values().stream()
            .flatMap(one -> one.export.kinds.keySet().stream().filter(one::serves)));
  }
}
