package ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import alloc.Allocator;
import alloc.Answer;
import alloc.Ask;
import alloc.Book;
import alloc.Entry;
import alloc.HostUse;
import alloc.LeaseKind;
import alloc.LedgerException;
import alloc.Page;
import alloc.Pool;
import cli.install.Admin;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import settings.Settings;
import tools.jackson.databind.node.ObjectNode;

/** Every later version must open the ledger that each earlier format left. */
class StoredLedgerTest {
  @Test
  void aLedgerOfFormatOneOpensWholeAndIsWrittenBackTheSame() {
    PageFormat format = new PageFormat(LeaseKind.SUBNET);
    List<ObjectNode> configMaps =
        Admin.manifests(Path.of("src/test/resources/stored/v1/ledger.yaml"));
    Allocator allocator = open(configMaps.stream().map(format::read).toList());

    assertThat(allocator.book().grants())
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
    assertThat(allocator.usage().get(0).cooling()).isEqualTo(1);
    assertThat(allocator.book().idle()).as("nothing needs rewriting").isTrue();
    for (ObjectNode stored : configMaps) {
      assertThat(format.read(format.write(format.read(stored), null)))
          .isEqualTo(format.read(stored));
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

  private static Allocator open(List<Page> pages) {
    Settings settings = Settings.parse("subnets: {pools: [{}, {name: v6, cidr: 'fd00:1::/48'}]}");
    Allocator.Events ignored =
        new Allocator.Events() {
          @Override
          public void changed(Entry before, Entry after) {}

          @Override
          public void answered(Ask ask, Answer answer) {}
        };
    Allocator allocator =
        new Allocator(
            LeaseKind.SUBNET, Pool.of(LeaseKind.SUBNET, settings), HostUse.NONE, () -> 1, ignored);
    allocator.book().load(pages.stream().map(page -> new Book.Versioned(page, "1")).toList());
    return allocator;
  }
}
