package kube.client;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.vertx.core.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Lets answers and watch events gather in their sockets while many calls are out. A busy server
 * answers one call at a time, and each would otherwise cost a wake-up, with the processor's caches
 * cold, and a system call for the request that follows it. Safe from any thread.
 */
final class ReadPace {
  /** With fewer calls out, the server could run out of work during a pause. */
  static final int BUSY = 16;

  /** A pause is this part of an answer's time, so a faster server gets shorter ones. */
  private static final int PARTS = 4;

  /** Calls that stall must not slow down the others. */
  private static final long LONGEST_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  /** A read of this many bytes is a batch already, and more may be waiting. */
  static final int BATCH_BYTES = 64 << 10;

  private final AtomicInteger out = new AtomicInteger();
  private volatile long lastAnswerNanos;

  /** Counts a call as out until it is answered. */
  void follow(Future<?> call) {
    long began = System.nanoTime();
    out.incrementAndGet();
    call.onComplete(
        any -> {
          out.decrementAndGet();
          lastAnswerNanos = System.nanoTime() - began;
        });
  }

  /** A handler for one connection, to be put nearest to its socket. */
  ChannelHandler newHandler() {
    return new Pauses();
  }

  private final class Pauses extends ChannelDuplexHandler {
    private long bytes;
    private boolean paused;

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      bytes += message instanceof ByteBuf read ? read.readableBytes() : 0;
      context.fireChannelRead(message);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Reading again cannot fail.
    public void channelReadComplete(ChannelHandlerContext context) {
      ChannelConfig config = context.channel().config();
      long nanos = Math.min(LONGEST_NANOS, lastAnswerNanos / PARTS);
      if (config.isAutoRead() && nanos > 0 && bytes < BATCH_BYTES && out.get() >= BUSY) {
        paused = true;
        config.setAutoRead(false);
        Runnable resume =
            () -> {
              paused = false;
              config.setAutoRead(true);
            };
        context.executor().schedule(resume, nanos, TimeUnit.NANOSECONDS);
      }
      bytes = 0;
      context.fireChannelReadComplete();
    }

    /** The decoders ask for more of their own accord, which would end the pause. */
    @Override
    public void read(ChannelHandlerContext context) {
      if (!paused) {
        context.read();
      }
    }
  }
}
