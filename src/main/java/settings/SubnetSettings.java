package settings;

import static settings.SettingsException.check;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import settings.text.Binder;
import settings.text.Default;

/** The {@code subnets} section. */
public record SubnetSettings(List<SubnetPool> pools) {
  public SubnetSettings {
    pools = pools.isEmpty() ? List.of(Binder.defaults(SubnetPool.class)) : List.copyOf(pools);
    PoolRules.checkAll(pools);
  }

  /**
   * Addresses of one family, in the config or as a SubnetPool's spec. A length of 0 stands for its
   * default.
   */
  public record SubnetPool(
      @Default("default") String name,
      @JsonPropertyDescription(
              "Its addresses: a block, one address or first-last. Default, without ranges:"
                  + " 10.100.0.0/16.")
          @Nullable AddressRange cidr,
      @JsonPropertyDescription("More addresses, each written like cidr.") List<AddressRange> ranges,
      @JsonPropertyDescription(
              "The length of a lease that names none. Default: 24, or 64 for IPv6; one address if a"
                  + " range is no wider block.")
          @Default("0")
          int prefixLength,
      @JsonPropertyDescription("The length of the largest block allowed. Default: prefixLength.")
          @Default("0")
          int minPrefixLength,
      @JsonPropertyDescription("What is never granted, each written like cidr.")
          List<AddressRange> exclude,
      @Default("8") int quota,
      @Nullable Integer tenantQuota,
      Map<PathPattern, Integer> quotas,
      @JsonPropertyDescription("The most leases with a parent that one workspace may have.")
          @Default("1024")
          int nestedQuota,
      @Nullable List<PathPattern> workspaces,
      @Default("5m") Duration coolDown,
      @Default("false") boolean closed)
      implements PoolRules {

    public SubnetPool {
      cidr = cidr == null && ranges.isEmpty() ? AddressRange.parse("10.100.0.0/16") : cidr;
      List<AddressRange> all = join(cidr, ranges);
      PoolRules.checkRanges(all, AddressRange::overlaps);
      int longest = all.get(0).first().getBitCount();
      check(
          all.stream().allMatch(range -> range.first().getBitCount() == longest),
          "ranges",
          "must all be IPv4 or all be IPv6");
      int shortest =
          all.stream()
              .flatMap(range -> range.blocks().stream())
              .mapToInt(Cidr::length)
              .min()
              .orElseThrow();
      boolean blocks =
          shortest < longest && all.stream().allMatch(range -> range.blocks().size() == 1);
      prefixLength = prefixLength != 0 ? prefixLength : !blocks ? longest : longest == 32 ? 24 : 64;
      minPrefixLength = minPrefixLength == 0 ? prefixLength : minPrefixLength;
      String whole = all.stream().map(Object::toString).collect(Collectors.joining(", "));
      check(
          shortest <= prefixLength && prefixLength <= longest,
          "prefixLength",
          "is %d but must be %d to %d in %s".formatted(prefixLength, shortest, longest, whole));
      check(
          shortest <= minPrefixLength && minPrefixLength <= prefixLength,
          "minPrefixLength",
          "must be " + shortest + " to " + prefixLength);
      check(nestedQuota >= 0, "nestedQuota", "must not be negative");
      for (AddressRange excluded : exclude) {
        check(
            all.stream().anyMatch(excluded::overlaps),
            "exclude",
            excluded + " is outside " + whole);
      }
    }

    /** {@code cidr} and {@code ranges} together. */
    public List<AddressRange> allRanges() {
      return join(cidr, ranges);
    }

    @Override
    public boolean overlaps(PoolRules other) {
      return other instanceof SubnetPool pool
          && pool.allRanges().stream()
              .anyMatch(one -> allRanges().stream().anyMatch(one::overlaps));
    }

    private static List<AddressRange> join(@Nullable AddressRange one, List<AddressRange> more) {
      return Stream.concat(Stream.ofNullable(one), more.stream()).toList();
    }
  }
}
