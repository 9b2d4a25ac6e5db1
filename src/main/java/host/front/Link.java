package host.front;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelOutputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import settings.Address;

/**
 * One client and its connection to a backend. Each direction passes pooled buffers without a copy,
 * keeps at most one of them waiting, and ends on its own; the link closes when both have ended.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write or close arrives as a channel event.
final class Link {
  /** Why a link closed. */
  enum LinkEnd {
    CLOSED,
    DIAL_FAILED,
    IDLE
  }

  private static final RecvByteBufAllocator READ_SIZES =
      new AdaptiveRecvByteBufAllocator(2048, 2048, 256 * 1024);
  private static final WriteBufferWaterMark ONE_BUFFER = new WriteBufferWaterMark(1, 1);

  private final Channel client;
  private final BiConsumer<Link, LinkEnd> onEnd;
  private @Nullable Channel backend;
  private int endedDirections;
  private boolean closed;

  Link(Channel client, BiConsumer<Link, LinkEnd> onEnd) {
    this.client = client;
    this.onEnd = onEnd;
  }

  /** Connects, leaving the client's bytes in the kernel until there is somewhere to send them. */
  void dial(Bootstrap dialler, Address address, FrontLimits limits) {
    client.config().setAutoRead(false);
    ChannelFuture dialling =
        dialler
            .handler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    pump(channel, client);
                  }
                })
            .connect(InetSocketAddress.createUnresolved(address.host(), address.port()));
    backend = dialling.channel();
    // Netty's own connect timeout would leave out the lookup of the name.
    var deadline =
        client
            .eventLoop()
            .schedule(
                () -> close(LinkEnd.DIAL_FAILED), limits.dial().toNanos(), TimeUnit.NANOSECONDS);
    dialling.addListener(
        result -> {
          deadline.cancel(false);
          if (!result.isSuccess()) {
            close(LinkEnd.DIAL_FAILED);
          } else if (!closed) {
            // Every byte is read from the client or written to it, so this sees both directions.
            client
                .pipeline()
                .addLast(new IdleStateHandler(0, 0, limits.idle().toNanos(), TimeUnit.NANOSECONDS));
            pump(client, dialling.channel());
            client.config().setAutoRead(true);
          }
        });
  }

  /** Closes both sides now. Only the first call counts. */
  void close(LinkEnd why) {
    if (!closed) {
      closed = true;
      onEnd.accept(this, why);
      client.close();
      // A channel for which the system had no descriptor was never registered.
      if (backend != null && backend.isRegistered()) {
        backend.close();
      }
    }
  }

  private void pump(Channel from, Channel to) {
    from.config()
        .setAllocator(PooledByteBufAllocator.DEFAULT)
        .setRecvByteBufAllocator(READ_SIZES)
        .setWriteBufferWaterMark(ONE_BUFFER)
        // A failed write ends only its direction: the peer's last answer may still be unread.
        .setAutoClose(false)
        .setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
    from.pipeline().addLast(new Pump(to));
  }

  /** Sends what its channel reads to the other one. */
  private final class Pump extends ChannelInboundHandlerAdapter {
    private final Channel other;

    Pump(Channel other) {
      this.other = other;
    }

    @Override
    public void channelRead(ChannelHandlerContext own, Object bytes) {
      other.writeAndFlush(bytes);
      if (!other.isWritable()) {
        own.channel().config().setAutoRead(false);
      }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext own) {
      if (own.channel().isWritable()) {
        other.config().setAutoRead(true);
      }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext own, Object event) {
      if (event instanceof ChannelInputShutdownEvent) {
        onceSent(((DuplexChannel) other)::shutdownOutput);
      } else if (event instanceof ChannelOutputShutdownEvent && ++endedDirections == 2) {
        close(LinkEnd.CLOSED);
      } else if (event instanceof IdleStateEvent) {
        close(LinkEnd.IDLE);
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext own, Throwable reset) {
      onceSent(() -> close(LinkEnd.CLOSED));
    }

    @Override
    public void channelInactive(ChannelHandlerContext own) {
      close(LinkEnd.CLOSED);
    }

    private void onceSent(Runnable step) {
      other.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(sent -> step.run());
    }
  }
}
