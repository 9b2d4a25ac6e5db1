package settings;

import static settings.SettingsException.check;

import java.time.Duration;
import java.util.List;
import settings.text.Default;

/**
 * The {@code kcp} section.
 *
 * @param providerWorkspace the workspace that holds the exports and the home namespace
 * @param recheck how often what cannot be watched is read again: Workspaces that no claim shows,
 *     and endpoints that kcp has withdrawn
 * @param retiredShards the addresses, such as {@code https://shard-2.example.com:6443}, of shards
 *     that are gone for good. What their workspaces held is freed.
 */
public record KcpSettings(
    @Default("root:socialweb-provider") PathPattern providerWorkspace,
    @Default("30s") Duration recheck,
    List<String> retiredShards) {

  public KcpSettings {
    check(!providerWorkspace.below(), "providerWorkspace", "must be one workspace, without :*");
    check(recheck.toMillis() >= 100, "recheck", "must be at least 100ms");
    for (String shard : retiredShards) {
      check(
          shard.matches("https://[^/\\s]+"),
          "retiredShards",
          "\"" + shard + "\" is not a shard's address; write https://host:port, without a path");
    }
  }
}
