package metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.EventBus;
import io.vertx.core.eventbus.MessageConsumer;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import testkit.TestClock;

/** The host application's own addresses, on a real event bus. */
class ApplicationTrafficTest {
  private final Vertx vertx = Vertx.vertx();
  private final EventBus bus = vertx.eventBus();
  private final TestClock clock = new TestClock();
  private final Meters meters = new Meters(vertx, "tenure", clock::now);

  @BeforeEach
  void observe() {
    meters.observeApplication();
  }

  @AfterEach
  void close() {
    vertx.close().await();
  }

  private AddressMeters.Flow flow(String address) {
    return meters.traffic().stream()
        .filter(flow -> flow.address().equals(address))
        .findAny()
        .orElse(null);
  }

  @Test
  void aMessageWaitsUntilEachOfItsConsumersHasIt() {
    List<MessageConsumer<Object>> consumers =
        Stream.generate(() -> bus.consumer("news", message -> {}).pause()).limit(2).toList();
    IntStream.range(0, 250).forEach(n -> bus.publish("news", n));
    bus.send("news", "one more");
    bus.publish("unheard", "no failure");
    bus.send("lost", "a failure");
    assertThat(flow("news").backlog()).isEqualTo(501);

    consumers.forEach(MessageConsumer::resume);

    eventually(() -> assertThat(flow("news").backlog()).isZero());
    assertThat(List.of(flow("news"), flow("unheard"), flow("lost")))
        .extracting(flow -> List.of(flow.messages(), flow.peakBacklog(), flow.failures()))
        .containsExactly(List.of(251L, 501L, 0L), List.of(1L, 0L, 0L), List.of(1L, 0L, 1L));
  }

  @Test
  void aRequestFailsByItsConsumerByTimeOrForWantOfOne() {
    bus.consumer("answers", request -> request.reply("yes"));
    bus.consumer("refuses", request -> request.fail(1, "no"));
    bus.consumer("ignores", request -> {});
    List<String> addresses = List.of("answers", "refuses", "ignores", "nobody");

    addresses.forEach(
        address ->
            bus.request(
                    address,
                    "",
                    new DeliveryOptions().setSendTimeout(address.equals("ignores") ? 20 : 60_000))
                .otherwiseEmpty()
                .await());

    eventually(
        () ->
            assertThat(addresses)
                .map(each -> flow(each).failures())
                .containsExactly(0L, 1L, 1L, 1L));
    assertThat(meters.traffic()).hasSize(4).allMatch(flow -> flow.backlog() == 0);
    assertThat(flow("answers").replies().percentiles()).hasSize(3);
  }

  @Test
  void addressesAreBoundedAndReachNoScrapeAndABusyOneStillGetsItsRow() {
    IntStream.range(0, 5000).forEach(n -> bus.publish("tenant-" + n, ""));
    assertThat(meters.traffic()).hasSizeLessThanOrEqualTo(ApplicationTraffic.MAX_ADDRESSES + 1);
    assertThat(flow("(other addresses)").messages()).isGreaterThan(4000);
    assertThat(meters.scrape().orElseThrow()).doesNotContain("tenant-");

    eventually(
        () -> {
          bus.publish("busy", "");
          assertThat(flow("busy").messages()).isGreaterThan(1);
        });

    clock.advance(Duration.ofMinutes(5));
    eventually(() -> assertThat(meters.traffic()).isEmpty());
    meters.close();
    bus.publish("later", "");
    assertThat(meters.traffic()).isEmpty();
  }
}
