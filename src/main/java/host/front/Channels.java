package host.front;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.internal.ContextInternal;
import io.vertx.core.net.SocketAddress;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Netty channels on a verticle's own event loop, transport and resolver. A {@code NetSocket} will
 * not do for the front: it closes at the peer's end of input, and copies each buffer to the heap.
 */
final class Channels {
  private final ContextInternal context;

  Channels(Context context) {
    this.context = (ContextInternal) context;
  }

  Bootstrap dialler() {
    return new Bootstrap()
        .group(context.nettyEventLoop())
        .channelFactory(context.owner().transport().channelFactory(false))
        .resolver(context.owner().nameResolver().nettyAddressResolverGroup());
  }

  /** Listens on a resolved address, and hands over each connection before it is first read. */
  Future<Channel> listen(SocketAddress address, Consumer<Channel> accepted) {
    var transport = context.owner().transport();
    ChannelFuture binding =
        new ServerBootstrap()
            .group(context.nettyEventLoop())
            .channelFactory(transport.serverChannelFactory(address.isDomainSocket()))
            .childHandler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    accepted.accept(channel);
                  }
                })
            .bind(transport.convert(address));
    return future(binding)
        .map(binding.channel())
        .recover(
            e ->
                Future.failedFuture(
                    new IOException("cannot listen on " + address + ": " + e.getMessage(), e)));
  }

  Future<Void> close(@Nullable Channel channel) {
    return channel == null ? Future.succeededFuture() : future(channel.close());
  }

  private Future<Void> future(ChannelFuture operation) {
    var promise = context.<Void>promise();
    operation.addListener(promise);
    return promise.future();
  }
}
