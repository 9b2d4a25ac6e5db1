package settings;

import static settings.SettingsException.check;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import settings.text.Default;

/**
 * The {@code openbao} section.
 *
 * @param executable the only binary that is run, {@code bao} or {@code vault}; unset allows no
 *     server
 * @param workspaces the verified paths that may have servers; a server elsewhere is stopped
 * @param maxServers per workspace; running servers count first, then the oldest
 * @param trustedWorkspaces may choose addresses and host paths and write any policy, which amounts
 *     to access to the host
 * @param hostPaths the directories under which a trusted spec's files must lie
 * @param discoveryURLs the JWT issuers that a server may contact
 * @param probeInterval how often each server is asked whether it is sealed
 * @param syncInterval how often its configuration is read back and repaired
 * @param requestTimeout the deadline of one request to a server
 * @param initTimeout the deadline of an init or unseal request
 */
public record OpenBaoSettings(
    @Nullable Path executable,
    List<PathPattern> workspaces,
    @Default("4") int maxServers,
    List<PathPattern> trustedWorkspaces,
    List<Path> hostPaths,
    List<String> discoveryURLs,
    @Default("5s") Duration probeInterval,
    @Default("60s") Duration syncInterval,
    @Default("10s") Duration requestTimeout,
    @Default("60s") Duration initTimeout) {

  public OpenBaoSettings {
    check(executable == null || executable.isAbsolute(), "executable", "must be an absolute path");
    check(maxServers > 0, "maxServers", "must be at least 1");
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
}
