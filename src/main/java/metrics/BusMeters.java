package metrics;

import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The traffic on one Tenure's own addresses. It outlives a deployment, as their consumers do. */
public final class BusMeters {
  private record Watched(AddressMeters meters, List<BooleanSupplier> listeners) {
    void countListeners() {
      if (listeners.removeIf(registered -> !registered.getAsBoolean())) {
        meters.listeners(listeners.size());
      }
    }
  }

  private final Map<String, Watched> addresses = new ConcurrentHashMap<>();
  private volatile InstantSource clock = InstantSource.system();
  private @Nullable Registrar registrar;

  /** The meters of a full address, which must not name a tenant. */
  public AddressMeters at(String address) {
    return watched(address).meters();
  }

  /** Adds the calling verticle as a consumer, for as long as it is registered. */
  public synchronized void consumedBy(String address, BooleanSupplier registered) {
    Watched watched = watched(address);
    watched.countListeners();
    watched.listeners().add(registered);
    watched.meters().listeners(watched.listeners().size());
    watched.meters().consuming();
  }

  boolean covers(String address) {
    return addresses.containsKey(address);
  }

  synchronized void exportTo(Registrar next, InstantSource time) {
    registrar = next;
    clock = time;
    addresses.values().forEach(watched -> watched.meters().exportTo(next));
  }

  synchronized void tick() {
    for (Watched watched : addresses.values()) {
      watched.countListeners();
      watched.meters().tick();
    }
  }

  Stream<AddressMeters> all() {
    return addresses.values().stream().map(Watched::meters);
  }

  private Watched watched(String address) {
    Watched known = addresses.get(address);
    return known == null ? add(address) : known;
  }

  private synchronized Watched add(String address) {
    Watched watched = addresses.get(address);
    if (watched == null) {
      watched =
          new Watched(new AddressMeters(address, true, () -> clock.instant()), new ArrayList<>());
      addresses.put(address, watched);
      if (registrar != null) {
        watched.meters().exportTo(registrar);
      }
    }
    return watched;
  }
}
