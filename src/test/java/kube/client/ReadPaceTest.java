package kube.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.vertx.core.Promise;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ReadPaceTest {
  private final ReadPace pace = new ReadPace();
  private final EmbeddedChannel channel = new EmbeddedChannel(pace.newHandler());

  @AfterEach
  void close() {
    channel.finishAndReleaseAll();
  }

  @Test
  void readingPausesBrieflyWhileManyCallsAreOut() {
    leaveOut(ReadPace.BUSY);
    assertThat(pausesAfter(100)).isTrue();
    assertThat(channel.inboundMessages()).hasSize(1);

    channel.advanceTimeBy(10, TimeUnit.MILLISECONDS);
    channel.runPendingTasks();
    assertThat(channel.config().isAutoRead()).isTrue();
  }

  @Test
  void fewCallsAreNotDelayed() {
    leaveOut(ReadPace.BUSY).get(0).fail("cut off");
    assertThat(pausesAfter(100)).isFalse();
  }

  @Test
  void aLargeAnswerIsReadAtFullSpeed() {
    leaveOut(ReadPace.BUSY);
    assertThat(pausesAfter(ReadPace.BATCH_BYTES)).isFalse();
    assertThat(pausesAfter(100)).isTrue();
  }

  /** Starts one more call than that, and answers it. */
  private List<Promise<Void>> leaveOut(int count) {
    List<Promise<Void>> calls = Stream.generate(Promise::<Void>promise).limit(count + 1).toList();
    calls.forEach(call -> pace.follow(call.future()));
    calls.get(0).complete();
    return calls.subList(1, calls.size());
  }

  private boolean pausesAfter(int bytes) {
    channel.freezeTime();
    channel.writeInbound(Unpooled.wrappedBuffer(new byte[bytes]));
    return !channel.config().isAutoRead();
  }
}
