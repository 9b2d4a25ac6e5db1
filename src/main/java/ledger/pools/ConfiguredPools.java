package ledger.pools;

import alloc.LeaseKind;
import java.util.List;
import org.jspecify.annotations.Nullable;
import settings.HistorySettings;
import settings.PoolRules;
import settings.Settings;
import settings.text.Binder;
import settings.text.Printer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * The config's pools of one kind, as a ConfigMap in format version 1. The replica that started last
 * wrote it, so that a command needs no copy of the config.
 */
public record ConfiguredPools(LeaseKind kind) {
  private static final String VERSION = "1";

  /** What a command must know of the config. */
  public record Published(List<PoolRules> pools, HistorySettings history) {}

  public String name() {
    return "pools-" + kind.noun() + "s";
  }

  public Published of(Settings settings) {
    return new Published(
        List.copyOf(
            kind == LeaseKind.SUBNET ? settings.subnets().pools() : settings.ports().pools()),
        settings.history());
  }

  public Published read(JsonNode configMap) {
    if (!configMap.at("/data/format").asString("").equals(VERSION)) {
      throw new IllegalStateException(
          "the ConfigMap "
              + name()
              + " is of another format; use the operator's version of this command");
    }
    return new Published(
        Json.MAPPER
            .readTree(configMap.at("/data/pools").asString())
            .valueStream()
            .map(pool -> (PoolRules) Binder.read(pool, PoolCatalog.rulesOf(kind), name()))
            .toList(),
        Binder.read(
            Json.MAPPER.readTree(configMap.at("/data/history").asString()),
            HistorySettings.class,
            name()));
  }

  /** The ConfigMap to write in place of the stored one; null if that says the same. */
  @Nullable JsonNode replacing(@Nullable JsonNode stored, Settings settings) {
    Published own = of(settings);
    ObjectNode next = Json.object();
    next.putObject("data")
        .put("format", VERSION)
        .put("pools", text(own.pools()))
        .put("history", Json.tree(Printer.json(own.history())).toString());
    boolean same =
        stored == null
            ? own.equals(of(Settings.defaults()))
            : stored.path("data").equals(next.path("data"));
    return same ? null : next;
  }

  static String text(List<PoolRules> pools) {
    return Json.tree(pools.stream().map(pool -> Printer.json((Record) pool)).toList()).toString();
  }
}
