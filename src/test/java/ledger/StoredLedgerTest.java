package ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import alloc.engine.Allocator;
import alloc.pages.LedgerException;
import alloc.pages.Page;
import alloc.pages.PageSet;
import alloc.policy.HostUse;
import alloc.policy.LeaseRequest;
import alloc.policy.Pool;
import alloc.recovery.LiveLeases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import ledger.store.PageFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import plane.Admin;
import settings.Settings;
import support.Mutations;
import tools.jackson.databind.node.ObjectNode;

/** Every later version must open the ledger that each earlier format left. */
class StoredLedgerTest {
  @Test
  void aLedgerOfFormatOneOpensWholeAndIsWrittenBackTheSame() {
    PageFormat format = new PageFormat(LeaseKind.SUBNET);
    List<ObjectNode> configMaps =
        Admin.manifests(Path.of("src/test/resources/stored/v1/ledger.yaml"));
    Allocator allocator = open(configMaps.stream().map(format::read).toList());

    assertThat(allocator.pageSet().grants())
        .map(
            entry ->
                entry.value()
                    + " "
                    + entry.key()
                    + " "
                    + (entry.holder() == null ? "host" : entry.holder().name()))
        .containsExactlyInAnyOrder(
            "10.100.0.0/24 root:acme/web/nodes host",
            "10.100.1.0/24 root:acme/web/\"pods\" é pods",
            "10.100.128.0/17 root:acme//wide wide",
            "fd00:1::/64 root:other//v6 v6");
    assertThat(allocator.reports().usage().get(0).cooling()).isEqualTo(1);
    assertThat(allocator.pageSet().idle()).as("nothing needs rewriting").isTrue();
    for (ObjectNode stored : configMaps) {
      assertThat(format.read(format.write(format.read(stored), null, null)))
          .isEqualTo(format.read(stored));
      assertThat(format.write(format.read(stored), null, null).at("/data/format").asString())
          .isEqualTo("1");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "10.100.1.0/24, 10.100.0.0/23, overlaps",
    "10.100.1.0/24, 10.100.65.0/24, belongs in another page",
    "10.100.1.0/24, banana, is not a subnet"
  })
  void aDamagedPageIsNamed(String good, String bad, String problem) throws IOException {
    String damaged =
        Files.readString(Path.of("src/test/resources/stored/v1/ledger.yaml")).replace(good, bad);

    assertThatThrownBy(
            () ->
                open(
                    Admin.manifests(damaged).stream()
                        .map(new PageFormat(LeaseKind.SUBNET)::read)
                        .toList()))
        .hasMessageContaining(problem)
        .extracting(failure -> ((LedgerException) failure).page())
        .isEqualTo("0-400");
  }

  /** {@code -Dfuzz=2000000} makes it a long run. */
  @Test
  void whateverAPageHoldsItIsNamedOrElseServedFromAndWrittenBack() {
    PageFormat format = new PageFormat(LeaseKind.SUBNET);
    List<ObjectNode> sound = Admin.manifests(Path.of("src/test/resources/stored/v1/ledger.yaml"));
    List<String> words =
        List.of(
            "",
            "0",
            "-1",
            "8",
            "33",
            "129",
            "1e9",
            "0.5",
            "9223372036854775807",
            "null",
            "true",
            "[]",
            "{}",
            "\"",
            "\n",
            " ",
            "0.0.0.0/0",
            "::/0",
            "10.100.0.0/16",
            "10.100.1.0/32",
            "fd00:1::/48",
            "/",
            "//",
            "uid",
            "seal",
            "id",
            "freedAt",
            "keptUntil",
            "incarnation",
            "+999999999-01-01T00:00:00Z",
            ",\"seal\":1",
            ",\"freedAt\":\"2030-01-01T00:00:00Z\"");
    List<String> ids =
        Pattern.compile("[0-9a-f]{15,16}")
            .matcher(sound.toString())
            .results()
            .map(MatchResult::group)
            .toList();
    Map<Boolean, Long> opened =
        Mutations.seeds(5000)
            .mapToObj(
                seed -> {
                  Random random = new Random(seed * 0x9E3779B97F4A7C15L);
                  List<ObjectNode> pages = sound.stream().map(ObjectNode::deepCopy).toList();
                  ObjectNode data = pages.get(random.nextInt(pages.size())).withObject("/data");
                  String key = List.copyOf(data.propertyNames()).get(random.nextInt(data.size()));
                  data.put(
                      key,
                      Mutations.of(
                          random,
                          List.of(data.get(key).asString()),
                          random.nextInt(5) == 0 ? ids : words));
                  try {
                    serveFrom(pages.stream().map(format::read).toList(), format);
                    return true;
                  } catch (LedgerException named) {
                    assertThat(named.page()).isNotEmpty();
                    return false;
                  } catch (RuntimeException | AssertionError e) {
                    throw new AssertionError("seed " + seed + ": " + data, e);
                  }
                })
            .collect(Collectors.partitioningBy(each -> each, Collectors.counting()));
    assertThat(opened.values()).as("both outcomes are common").allMatch(count -> count > 200);
  }

  /** Frees all that the pages hold, grants a block, and reads back each page that this writes. */
  private static void serveFrom(List<Page> pages, PageFormat format) {
    Allocator allocator = open(pages);
    Instant now = Instant.parse("2030-01-01T00:00:00Z");
    allocator.followOwnership(workspace -> true, 0, 1);
    allocator.settle(
        new LiveLeases(List.of(), List.of(), List.of(), Set.of(), entry -> true, true, true),
        workspace -> true,
        now);
    allocator.sweep(allocator.suspects(), Set.of(), now);
    allocator.decide(LeaseRequest.byHost(new LeaseKey("root:new", "web", "nodes"), Wish.ANY), now);
    for (int round = 0; round < 3 || !allocator.pageSet().idle(); round++) {
      assertThat(round).as("the writes come to an end").isLessThan(20);
      for (PageSet.Write write : allocator.pageSet().flush(Integer.MAX_VALUE, page -> true, now)) {
        try {
          assertThat(format.read(format.write(write.page(), null, null))).isEqualTo(write.page());
        } catch (LedgerException unreadable) {
          throw new AssertionError("it wrote what it cannot read", unreadable);
        }
        allocator.pageSet().written(write.page().name(), "v" + round);
      }
      Optional.ofNullable(allocator.pageSet().crossChecks().due())
          .ifPresent(allocator.pageSet()::checked);
      allocator.tick(now.plusSeconds(10L * round));
    }
    allocator.reports().pools(holder -> "");
  }

  private static Allocator open(List<Page> pages) {
    Settings settings = Settings.parse("subnets: {pools: [{}, {name: v6, cidr: 'fd00:1::/48'}]}");
    Allocator allocator =
        new Allocator(
            LeaseKind.SUBNET, HostUse.NONE, new Random(99)::nextLong, Allocator.Events.IGNORED);
    allocator.usePools(settings.subnets().pools().stream().map(Pool::of).toList());
    allocator.pageSet().load(pages.stream().map(page -> new PageSet.Versioned(page, "1")).toList());
    return allocator;
  }
}
