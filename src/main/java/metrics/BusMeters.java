package metrics;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The traffic of one bus. It outlives a deployment, as the bus and its consumers do. */
public final class BusMeters {
  private final Map<String, AddressMeters> addresses = new ConcurrentHashMap<>();
  private @Nullable Registrar registrar;

  /** The meters of a full address, which must not name a tenant. */
  public AddressMeters at(String address) {
    AddressMeters known = addresses.get(address);
    return known == null ? add(address) : known;
  }

  private synchronized AddressMeters add(String address) {
    AddressMeters meters = addresses.get(address);
    if (meters == null) {
      meters = new AddressMeters(address);
      addresses.put(address, meters);
      if (registrar != null) {
        meters.exportTo(registrar);
      }
    }
    return meters;
  }

  synchronized void exportTo(Registrar next) {
    registrar = next;
    addresses.values().forEach(meters -> meters.exportTo(next));
  }

  void tick() {
    addresses.values().forEach(AddressMeters::tick);
  }

  List<AddressMeters.Flow> flows() {
    return new TreeMap<>(addresses).values().stream().map(AddressMeters::flow).toList();
  }
}
