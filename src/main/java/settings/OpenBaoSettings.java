package settings;

import static java.util.Objects.requireNonNull;
import static settings.SettingsException.check;

import inet.ipaddr.HostName;
import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import settings.text.Default;
import settings.text.Names;

/**
 * The {@code openbao} section.
 *
 * @param executable the only binary that is run, {@code bao} or {@code vault}; unset allows no
 *     server
 * @param workspaces the verified paths that may have servers; a server elsewhere is stopped
 * @param maxServers per workspace; running servers count first, then the oldest
 * @param maxServersPerTenant in all workspaces of one top-level tenant; it stops no running server
 * @param maxServersPerHost in all; it stops no running server
 * @param listen the IP on which servers listen, beside 127.0.0.1
 * @param names the DNS names and IPs that servers are certified for; status shows the first
 * @param issuerDomain the domain below which each new server gets a name for its tokens' issuer
 * @param sealConfig a file with {@code seal} stanzas, which each server reads beside its config
 * @param forceVersion a product and version, such as {@code OpenBao 2.6.2}, that may open data of
 *     another product or a later version
 * @param rolloutBatch how many running servers restart at once for a new binary or setting
 * @param trustedWorkspaces may choose addresses and host paths and write any policy, which amounts
 *     to access to the host
 * @param hostPaths the directories under which a trusted spec's files must lie
 * @param discoveryURLs the JWT issuers and key sets that a server may contact
 * @param probeInterval how often each server is asked whether it is sealed
 * @param syncInterval how often its configuration is read back and repaired
 * @param requestTimeout the deadline of one request to a server
 * @param initTimeout the deadline of an init, an unseal or a snapshot
 */
public record OpenBaoSettings(
    @Nullable Path executable,
    List<PathPattern> workspaces,
    @Default("4") int maxServers,
    @Default("16") int maxServersPerTenant,
    @Default("100") int maxServersPerHost,
    Limits limits,
    @Default("127.0.0.1") String listen,
    List<String> names,
    @Default("tenure.invalid") String issuerDomain,
    Snapshots snapshots,
    @Nullable Path sealConfig,
    @Nullable String forceVersion,
    @Default("2") int rolloutBatch,
    List<PathPattern> trustedWorkspaces,
    List<Path> hostPaths,
    List<String> discoveryURLs,
    @Default("5s") Duration probeInterval,
    @Default("60s") Duration syncInterval,
    @Default("10s") Duration requestTimeout,
    @Default("60s") Duration initTimeout) {

  /**
   * What one server may use.
   *
   * @param diskMiB for its storage and logs, the audit log among them
   * @param diskMiBAt more than that, for the servers at these paths
   * @param auditMiB the part of that which the audit log may take
   * @param cpuPercent of one core
   * @param mounts secrets engines and login methods, declared or not
   * @param requestsPerSecond from one client address; guests' logins get a tenth of it
   */
  public record Limits(
      @Default("1024") int diskMiB,
      Map<PathPattern, Integer> diskMiBAt,
      @Default("128") int auditMiB,
      @Default("1024") int memoryMiB,
      @Default("100") int cpuPercent,
      @Default("256") int mounts,
      @Default("500") int requestsPerSecond) {

    public Limits {
      check(diskMiB >= 64, "diskMiB", "must be at least 64; an empty server takes 32");
      check(
          auditMiB > 0 && auditMiB <= diskMiB / 4, "auditMiB", "must be 1 to a quarter of diskMiB");
      check(memoryMiB >= 512, "memoryMiB", "must be at least 512");
      check(cpuPercent >= 10, "cpuPercent", "must be at least 10");
      check(mounts >= 8, "mounts", "must be at least 8");
      check(requestsPerSecond >= 10, "requestsPerSecond", "must be at least 10");
    }

    /** The disk budget of a server in the workspace with this verified path. */
    public long diskBytes(String path) {
      long most =
          diskMiBAt.entrySet().stream()
              .filter(entry -> entry.getKey().matches(path))
              .mapToInt(Map.Entry::getValue)
              .reduce(diskMiB, Math::max);
      return most << 20;
    }
  }

  /**
   * Scheduled snapshots.
   *
   * @param directory where they go; unset takes none
   * @param recipient the PEM certificate of the RSA key that alone can open them
   * @param keep how many of each server stay
   */
  public record Snapshots(
      @Nullable Path directory,
      @Nullable Path recipient,
      @Default("1h") Duration interval,
      @Default("24") int keep) {

    public Snapshots {
      checkAbsolute(directory, "directory");
      checkAbsolute(recipient, "recipient");
      check(directory == null || recipient != null, "recipient", "is required with a directory");
      check(interval.toSeconds() > 0, "interval", "must be at least 1s");
      check(keep > 0, "keep", "must be at least 1");
    }
  }

  public OpenBaoSettings {
    checkAbsolute(executable, "executable");
    checkAbsolute(sealConfig, "sealConfig");
    check(maxServers > 0, "maxServers", "must be at least 1");
    check(maxServersPerTenant > 0, "maxServersPerTenant", "must be at least 1");
    check(maxServersPerHost > 0, "maxServersPerHost", "must be at least 1");
    check(rolloutBatch > 0, "rolloutBatch", "must be at least 1");
    IPAddress ip = new IPAddressString(listen).getAddress();
    check(
        isOneHost(listen) && ip != null,
        "listen",
        "must be an IP without a port, such as 10.0.0.5");
    listen = requireNonNull(ip).toCanonicalString();
    names = names.stream().map(name -> name.toLowerCase(Locale.ROOT)).distinct().toList();
    check(!ip.isAnyLocal() || !names.isEmpty(), "names", "is required when listen is a wildcard");
    for (int i = 0; i < names.size(); i++) {
      String name = i == 0 ? names.get(i) : names.get(i).replaceFirst("^\\*\\.", "");
      check(isOneHost(name), "names", names.get(i) + " is neither a DNS name nor an IP");
    }
    issuerDomain = issuerDomain.toLowerCase(Locale.ROOT);
    check(
        Stream.of(issuerDomain.split("\\.", -1)).allMatch(Names::isDnsLabel),
        "issuerDomain",
        "must be a DNS name");
    check(hostPaths.stream().allMatch(Path::isAbsolute), "hostPaths", "must be absolute paths");
    check(
        discoveryURLs.stream().allMatch(url -> url.matches("https?://\\S+")),
        "discoveryURLs",
        "must be http or https URLs");
    check(probeInterval.toMillis() > 0, "probeInterval", "must be at least 1ms");
    check(syncInterval.toMillis() > 0, "syncInterval", "must be at least 1ms");
    check(requestTimeout.toMillis() > 0, "requestTimeout", "must be at least 1ms");
    check(initTimeout.toMillis() > 0, "initTimeout", "must be at least 1ms");
  }

  private static boolean isOneHost(String text) {
    HostName host = new HostName(text);
    return text.matches("[\\w.:-]+")
        && host.isValid()
        && host.getPort() == null
        && host.getService() == null
        && !(host.isAddress() && host.asAddress().isMultiple());
  }

  private static void checkAbsolute(@Nullable Path path, String key) {
    check(path == null || path.isAbsolute(), key, "must be an absolute path");
  }
}
