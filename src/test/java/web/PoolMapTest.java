package web;

import static org.assertj.core.api.Assertions.assertThat;

import alloc.LeaseKind;
import alloc.policy.PoolReport;
import alloc.policy.PoolReport.Span;
import alloc.policy.PoolReport.State;
import alloc.policy.PoolUsage;
import alloc.values.Block;
import alloc.values.Extent;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import settings.PortRange;
import web.PoolUse.Amounts;

class PoolMapTest {
  private static Span span(LeaseKind kind, String value, State state) {
    return new Span(Block.read(kind, value).orElseThrow(), state, null, "", null);
  }

  private static Span subnet(String value, State state) {
    return span(LeaseKind.SUBNET, value, state);
  }

  private static PoolReport subnets(String range, int unitBits, Span... spans) {
    Block all = Block.read(LeaseKind.SUBNET, range).orElseThrow();
    return report(Extent.of(all), unitBits, List.of(spans));
  }

  private static PoolReport ports(int first, int last, List<Span> spans) {
    return report(Extent.of(new PortRange(first, last)), 0, spans);
  }

  private static PoolReport report(Extent range, int unitBits, List<Span> spans) {
    PoolUsage usage = new PoolUsage("p", null, 0, 0, 0, 0, 0);
    return new PoolReport(
        range.enclosing().kind(), usage, List.of(range), unitBits, spans, List.of());
  }

  private static List<PoolMap.Cell> cells(PoolMap map) {
    return map.strips().get(0).cells();
  }

  @Test
  void aGrantInsideAnExclusionCountsOnce() {
    PoolMap map =
        PoolMap.of(
            subnets(
                "10.0.0.0/20",
                8,
                subnet("10.0.0.0/22", State.EXCLUDED),
                subnet("10.0.1.0/24", State.HELD),
                subnet("10.0.4.0/23", State.COOLING),
                subnet("10.0.9.0/25", State.EXCLUDED)),
            "");
    assertThat(cells(map)).hasSize(16);
    assertThat(cells(map).get(1).shares()).isEqualTo(new Amounts(1, 1, 0, 0, 0));
    assertThat(cells(map).get(5).shares()).isEqualTo(new Amounts(1, 0, 1, 0, 0));
    assertThat(cells(map).get(6).shares()).isNull();
    assertThat(cells(map).get(9).range()).isEqualTo("10.0.9.0/24");
  }

  @Test
  void zoomingReachesOneGrantInAVastPool() {
    PoolReport pool = subnets("fd00::/32", 64, subnet("fd00:0:dead:beef::/64", State.HELD));
    String zoom = "";
    String before = null;
    PoolMap.Cell cell;
    do {
      PoolMap map = PoolMap.of(pool, zoom);
      assertThat(cells(map)).hasSizeLessThanOrEqualTo(PoolMap.MAX_CELLS);
      assertThat(map.out()).as("the way back").isEqualTo(before);
      cell = cells(map).stream().filter(each -> each.spans() > 0).findFirst().orElseThrow();
      before = zoom;
      zoom = cell.range();
    } while (cell.divides());

    assertThat(cell.range()).isEqualTo("fd00:0:dead:beef::/64");
    for (String elsewhere : List.of("-1", "10.0.0.0/8", "fe00::/40", "fd00::2-fd00::1")) {
      assertThat(PoolMap.of(pool, elsewhere)).isEqualTo(PoolMap.of(pool, ""));
    }
  }

  @Test
  void theLastCellOfPortsEndsWithThePool() {
    List<Span> spans = List.of(span(LeaseKind.PORT, "21024", State.HELD));
    PoolReport pool = ports(20000, 21024, spans);

    assertThat(cells(PoolMap.of(pool, "")).get(341).range()).isEqualTo("21023-21024");
    assertThat(cells(PoolMap.of(pool, "21023-21024")))
        .extracting(PoolMap.Cell::spans)
        .containsExactly(0, 1);
  }

  @ParameterizedTest
  @CsvSource({
    "SUBNET, 10.1.2.0/24, 10.1.2.0/24",
    "SUBNET, 10.1.2.3, 10.1.2.3/32",
    "SUBNET, 10.1.2, 10.1.2.0/24",
    "SUBNET, 10.1., 10.1.0.0/16",
    "SUBNET, 10.1.2.3 - 10.1.2.9, 10.1.2.3-10.1.2.9",
    "SUBNET, FD00::1, fd00::1/128",
    "SUBNET, 8080, ",
    "SUBNET, db-1, ",
    "SUBNET, 10.1.2.3-fd00::1, ",
    "PORT, 8080, 8080",
    "PORT, 41100-41199, 41100-41199",
    "PORT, 10.1.2.3, ",
    "PORT, 70000, "
  })
  void theSearchBoxReadsValuesAsPeopleTypeThem(LeaseKind kind, String typed, String value) {
    assertThat(Extent.typed(kind, typed).map(Extent::toString).orElse(null)).isEqualTo(value);
  }
}
