package ledger.pools;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static settings.SettingsException.check;

import alloc.LeaseKind;
import api.PoolObject;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import settings.PoolRules;
import settings.PortSettings;
import settings.SettingsException;
import settings.SubnetSettings;
import settings.text.Binder;
import settings.text.Names;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * Joins the config's pools of one kind and the pool objects into the pools in force. Pure, so every
 * replica with the same config comes to the same pools.
 *
 * <p>An object replaces the config's pool of its name; the others follow, oldest first. What was
 * accepted before stays in force while an edit is refused, so a typo takes no pool away, and no
 * edit of one pool displaces another.
 */
public final class PoolCatalog {
  /** Why an object's spec is not in force. */
  record Objection(String reason, String message) {}

  private final LeaseKind kind;
  private final Map<String, PoolRules> inForce = new HashMap<>();
  private final Set<String> order = new LinkedHashSet<>();
  private final Map<String, JsonNode> accepted = new HashMap<>();
  private final Map<String, Objection> objections = new HashMap<>();

  public PoolCatalog(
      LeaseKind kind, List<? extends PoolRules> configured, Collection<PoolObject> objects) {
    this.kind = kind;
    for (PoolRules pool : configured) {
      order.add(pool.name());
      inForce.put(pool.name(), pool);
    }
    Map<String, JsonNode> earlier = new LinkedHashMap<>();
    Map<String, JsonNode> present = new LinkedHashMap<>();
    objects.stream()
        .sorted(
            Comparator.comparing((PoolObject pool) -> pool.metadata().getCreationTimestamp())
                .thenComparing(PoolObject::name))
        .forEachOrdered(
            object -> {
              order.add(object.name());
              acceptedOf(object).ifPresent(spec -> earlier.put(object.name(), spec));
              present.put(object.name(), requireNonNullElse(object.spec(), Json.object()));
            });
    acceptAll(earlier);
    acceptAll(present);
  }

  public static Class<? extends PoolObject> typeOf(LeaseKind kind) {
    return kind == LeaseKind.SUBNET ? PoolObject.SubnetPool.class : PoolObject.PortPool.class;
  }

  /** The record that checks a pool of this kind, in the config and in an object alike. */
  public static Class<? extends Record> rulesOf(LeaseKind kind) {
    return kind == LeaseKind.SUBNET ? SubnetSettings.SubnetPool.class : PortSettings.PortPool.class;
  }

  /** In the order in which a lease that names none tries them. */
  public List<PoolRules> pools() {
    return order.stream().map(inForce::get).filter(Objects::nonNull).toList();
  }

  /** The object's spec that is in force, if one is. */
  @Nullable JsonNode accepted(String name) {
    return accepted.get(name);
  }

  @Nullable Objection objection(String name) {
    return objections.get(name);
  }

  /** One pool may make room for another, so those that are refused are tried again. */
  private void acceptAll(Map<String, JsonNode> specs) {
    boolean progress = true;
    while (progress) {
      progress = specs.entrySet().removeIf(each -> accept(each.getKey(), each.getValue()));
    }
  }

  private boolean accept(String name, JsonNode spec) {
    objections.remove(name);
    if (spec.equals(accepted.get(name))) {
      return true;
    }
    PoolRules pool;
    try {
      check(spec.isObject(), "spec", "must have keys with values");
      ObjectNode named = spec.deepCopy().asObject().put("name", name);
      pool = (PoolRules) Binder.read(named, rulesOf(kind), "spec");
      check(Names.isDnsLabel(name), "metadata.name", "must be a DNS label, with no dot");
      pool.checkShared("spec.");
      check(
          inForce.containsKey(name) || inForce.size() < PoolRules.MAX_POOLS,
          "",
          "at most " + PoolRules.MAX_POOLS + " pools are allowed");
    } catch (SettingsException e) {
      objections.put(name, new Objection("InvalidSpec", requireNonNull(e.getMessage())));
      return false;
    }
    for (PoolRules other : pools()) {
      if (!other.name().equals(name) && other.overlaps(pool)) {
        String where = accepted.containsKey(other.name()) ? "" : " of the config";
        objections.put(name, new Objection("Overlap", "it overlaps pool " + other.name() + where));
        return false;
      }
    }
    inForce.put(name, pool);
    accepted.put(name, spec);
    return true;
  }

  private static Optional<JsonNode> acceptedOf(PoolObject object) {
    try {
      return Optional.ofNullable(object.status())
          .map(PoolObject.Status::accepted)
          .map(Json.MAPPER::readTree);
    } catch (JacksonException editedByHand) {
      return Optional.empty();
    }
  }
}
