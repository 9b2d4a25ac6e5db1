package settings;

import static settings.SettingsException.check;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import settings.text.Binder;
import settings.text.Default;

/** The {@code subnets} section. */
public record SubnetSettings(List<SubnetPool> pools) {
  public SubnetSettings {
    pools = pools.isEmpty() ? List.of(Binder.defaults(SubnetPool.class)) : List.copyOf(pools);
    PoolRules.checkAll(pools, (a, b) -> a.cidr().overlaps(b.cidr()));
  }

  /** One range of addresses. A length of 0 stands for its default. */
  public record SubnetPool(
      @Default("default") String name,
      @Default("10.100.0.0/16") Cidr cidr,
      @Default("0") int prefixLength,
      @Default("0") int minPrefixLength,
      List<Cidr> exclude,
      @Default("8") int quota,
      @Nullable Integer tenantQuota,
      Map<PathPattern, Integer> quotas,
      @Nullable List<PathPattern> workspaces,
      @Default("5m") Duration coolDown)
      implements PoolRules {

    public SubnetPool {
      int longest = cidr.block().getBitCount() - 2;
      int usual = cidr.block().isIPv4() ? 24 : 64;
      prefixLength = prefixLength == 0 ? usual : prefixLength;
      minPrefixLength = minPrefixLength == 0 ? prefixLength : minPrefixLength;
      check(cidr.length() <= longest, "cidr", cidr + " is smaller than a /" + longest);
      String lengths = cidr.length() + " to " + longest;
      check(
          cidr.length() <= prefixLength && prefixLength <= longest,
          "prefixLength",
          "is " + prefixLength + " but must be " + lengths + " in " + cidr);
      check(
          cidr.length() <= minPrefixLength && minPrefixLength <= prefixLength,
          "minPrefixLength",
          "must be " + cidr.length() + " to " + prefixLength);
      for (Cidr excluded : exclude) {
        check(cidr.overlaps(excluded), "exclude", excluded + " is outside " + cidr);
      }
    }
  }
}
