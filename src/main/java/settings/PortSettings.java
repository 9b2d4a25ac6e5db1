package settings;

import static settings.SettingsException.check;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import settings.text.Binder;
import settings.text.Default;

/** The {@code ports} section. */
public record PortSettings(List<PortPool> pools) {
  public PortSettings {
    pools = pools.isEmpty() ? List.of(Binder.defaults(PortPool.class)) : List.copyOf(pools);
    PoolRules.checkAll(pools, (a, b) -> a.first() <= b.last() && b.first() <= a.last());
  }

  /** How a port is tried before it is granted. */
  public enum Protocol {
    TCP,
    UDP
  }

  /** One range of ports on the host. */
  public record PortPool(
      @Default("default") String name,
      @Default("20000") int first,
      @Default("29999") int last,
      @Default("127.0.0.1") String host,
      @Default("tcp") Protocol protocol,
      List<PortRange> exclude,
      @Default("32") int quota,
      @Nullable Integer tenantQuota,
      Map<PathPattern, Integer> quotas,
      @Nullable List<PathPattern> workspaces,
      @Default("5m") Duration coolDown)
      implements PoolRules {

    public PortPool {
      check(1 <= first && first <= 65535, "first", "must be 1 to 65535");
      check(
          first <= last && last <= 65535,
          "last",
          "is " + last + " but must be " + first + " to 65535");
      IPAddress address = new IPAddressString(host).getAddress();
      check(address != null && !address.isMultiple(), "host", "must be an IP address");
      for (PortRange excluded : exclude) {
        check(
            excluded.first() <= last && first <= excluded.last(),
            "exclude",
            excluded + " is outside " + first + "-" + last);
      }
    }
  }
}
