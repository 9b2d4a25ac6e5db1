package web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import alloc.LeaseKind;
import alloc.policy.PoolReport;
import alloc.policy.PoolReport.Span;
import alloc.policy.PoolReport.State;
import alloc.values.Block;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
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
    return new PoolReport(
        LeaseKind.SUBNET, "p", range, all.first(), all.last(), unitBits, 0, List.of(spans));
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
            null);

    assertThat(map.use()).isEqualTo(new Amounts(16, 1, 2, 3.5, 9.5));
    assertThat(map.cells()).hasSize(16);
    assertThat(map.cells().get(1).shares()).isEqualTo(new Amounts(1, 1, 0, 0, 0));
    assertThat(map.cells().get(5).shares()).isEqualTo(new Amounts(1, 0, 1, 0, 0));
    assertThat(map.cells().get(6).shares()).isNull();
    assertThat(map.cells().get(9).range()).isEqualTo("10.0.9.0/24");
  }

  @Test
  void zoomingReachesOneGrantInAVastPool() {
    PoolReport pool = subnets("fd00::/32", 64, subnet("fd00:0:dead:beef::/64", State.HELD));
    List<String> zoom = new ArrayList<>();
    PoolMap.Cell cell;
    do {
      List<PoolMap.Cell> cells =
          PoolMap.of(pool, zoom.isEmpty() ? null : String.join(".", zoom)).cells();
      assertThat(cells).hasSizeLessThanOrEqualTo(PoolMap.MAX_CELLS);
      cell = cells.stream().filter(each -> each.spans() > 0).findFirst().orElseThrow();
      zoom.add("" + cells.indexOf(cell));
    } while (cell.divides());

    assertThat(cell.range()).isEqualTo("fd00:0:dead:beef::/64");
    assertThatThrownBy(() -> PoolMap.of(pool, "-1")).hasMessageContaining("cell numbers");
  }

  @Test
  void theLastCellOfPortsEndsWithThePool() {
    List<Span> spans = List.of(span(LeaseKind.PORT, "21024", State.HELD));
    PoolReport pool =
        new PoolReport(
            LeaseKind.PORT,
            "p",
            "20000-21024",
            BigInteger.valueOf(20000),
            BigInteger.valueOf(21024),
            0,
            0,
            spans);

    assertThat(PoolMap.of(pool, null).cells().get(341).range()).isEqualTo("21023-21024");
    assertThat(PoolMap.of(pool, "341").cells())
        .extracting(PoolMap.Cell::spans)
        .containsExactly(0, 1);
  }
}
