package settings;

import static java.util.Objects.requireNonNullElse;
import static settings.SettingsException.check;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import settings.text.Binder;
import settings.text.Default;

/** The {@code ports} section. */
public record PortSettings(List<PortPool> pools) {
  public PortSettings {
    pools = pools.isEmpty() ? List.of(Binder.defaults(PortPool.class)) : List.copyOf(pools);
    PoolRules.checkAll(pools);
  }

  /** How a port is tried before it is granted. */
  public enum Protocol {
    TCP,
    UDP
  }

  /** Ports of the host, in the config or as a PortPool's spec. */
  public record PortPool(
      @Default("default") String name,
      @JsonPropertyDescription("Its lowest port. Default, unless it has only ranges: 20000.")
          @Nullable Integer first,
      @JsonPropertyDescription("Its highest port. Default, unless it has only ranges: 29999.")
          @Nullable Integer last,
      @JsonPropertyDescription("More ports, such as 8443 or 30000-30999.") List<PortRange> ranges,
      @JsonPropertyDescription("The address at which a port is tried before it is granted.")
          @Default("127.0.0.1")
          String host,
      @JsonPropertyDescription("How it is tried: tcp or udp.") @Default("tcp") Protocol protocol,
      @JsonPropertyDescription("Ports and ranges that are never granted.") List<PortRange> exclude,
      @Default("32") int quota,
      @Nullable Integer tenantQuota,
      Map<PathPattern, Integer> quotas,
      @Nullable List<PathPattern> workspaces,
      @Default("5m") Duration coolDown,
      @Default("false") boolean closed)
      implements PoolRules {

    public PortPool {
      if (ranges.isEmpty() || first != null || last != null) {
        first = requireNonNullElse(first, 20000);
        last = requireNonNullElse(last, 29999);
        check(1 <= first && first <= 65535, "first", "must be 1 to 65535");
        check(
            first <= last && last <= 65535,
            "last",
            "is " + last + " but must be " + first + " to 65535");
      }
      List<PortRange> all = join(first, last, ranges);
      PoolRules.checkRanges(all, PortRange::overlaps);
      IPAddress address = new IPAddressString(host).getAddress();
      check(address != null && !address.isMultiple(), "host", "must be an IP address");
      String whole = all.stream().map(Object::toString).collect(Collectors.joining(", "));
      for (PortRange excluded : exclude) {
        check(
            all.stream().anyMatch(excluded::overlaps),
            "exclude",
            excluded + " is outside " + whole);
      }
    }

    /** {@code first} to {@code last}, and {@code ranges}. */
    public List<PortRange> allRanges() {
      return join(first, last, ranges);
    }

    @Override
    public boolean overlaps(PoolRules other) {
      return other instanceof PortPool pool
          && pool.allRanges().stream()
              .anyMatch(one -> allRanges().stream().anyMatch(one::overlaps));
    }

    private static List<PortRange> join(
        @Nullable Integer first, @Nullable Integer last, List<PortRange> more) {
      return first == null || last == null
          ? more
          : Stream.concat(Stream.of(new PortRange(first, last)), more.stream()).toList();
    }
  }
}
