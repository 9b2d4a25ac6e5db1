package host.front;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.net.SocketAddress;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import util.VertxInternals;

/**
 * Netty channels on a verticle's own event loop, transport and resolver. A {@code NetSocket} will
 * not do for the front: it closes at the peer's end of input, and copies each buffer to the heap.
 */
final class Channels {
  private final Context context;

  Channels(Context context) {
    this.context = context;
  }

  Bootstrap dialler() {
    return VertxInternals.dialler(context);
  }

  /** Listens on a resolved address, and hands over each connection before it is first read. */
  Future<Channel> listen(SocketAddress address, Consumer<Channel> accepted) {
    ChannelFuture binding =
        VertxInternals.listener(context, address)
            .childHandler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    accepted.accept(channel);
                  }
                })
            .bind();
    return VertxInternals.outcome(context, binding)
        .map(binding.channel())
        .recover(
            e ->
                Future.failedFuture(
                    new IOException("cannot listen on " + address + ": " + e.getMessage(), e)));
  }

  Future<Void> close(@Nullable Channel channel) {
    return channel == null
        ? Future.succeededFuture()
        : VertxInternals.outcome(context, channel.close());
  }
}
