package host.front;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.LineBasedFrameDecoder;
import io.vertx.core.Future;
import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import util.Json;
import util.PrivateFiles;

/** The control socket's file, and one connection to it: a line in, a line out. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing is left to do when a close fails.
final class ControlSocket extends SimpleChannelInboundHandler<ByteBuf> {
  private final Function<byte[], Future<Protocol.ControlAnswer>> front;
  private final ScheduledFuture<?> deadline;

  private ControlSocket(
      Function<byte[], Future<Protocol.ControlAnswer>> front, ScheduledFuture<?> deadline) {
    this.front = front;
    this.deadline = deadline;
  }

  /** Blocks. Clears the path of a dead front's socket, and refuses anything else that is there. */
  static void vacate(Path socket) throws IOException {
    PrivateFiles.directory(requireNonNull(socket.getParent()));
    if (!Files.exists(socket, LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    if (!Files.readAttributes(socket, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
        .isOther()) {
      throw new IOException(socket + " exists and is not a socket");
    }
    try (SocketChannel probe = SocketChannel.open(StandardProtocolFamily.UNIX)) {
      probe.configureBlocking(false);
      probe.connect(UnixDomainSocketAddress.of(socket));
    } catch (ConnectException dead) {
      Files.delete(socket);
      return;
    } catch (IOException e) {
      throw new IOException("cannot tell whether " + socket + " is in use: " + e.getMessage(), e);
    }
    throw new IOException("another front answers on " + socket);
  }

  /** Blocks. */
  static Path restrict(Path socket) throws IOException {
    return Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-------"));
  }

  static void serve(
      Channel client, Duration patience, Function<byte[], Future<Protocol.ControlAnswer>> front) {
    var deadline =
        client.eventLoop().schedule(() -> client.close(), patience.toNanos(), TimeUnit.NANOSECONDS);
    client.closeFuture().addListener(closed -> deadline.cancel(false));
    client
        .pipeline()
        .addLast(
            new LineBasedFrameDecoder(Protocol.MAX_REQUEST_BYTES, true, true),
            new ControlSocket(front, deadline));
  }

  @Override
  protected void channelRead0(ChannelHandlerContext client, ByteBuf line) {
    // Only the first line in time cancels the deadline; any other is ignored.
    if (client.channel().isOpen() && deadline.cancel(false)) {
      // Reading on would find the end of a client's input, which closes before the answer.
      client.channel().config().setAutoRead(false);
      front
          .apply(ByteBufUtil.getBytes(line))
          .onSuccess(
              answer ->
                  client
                      .writeAndFlush(Unpooled.wrappedBuffer(Json.bytes(answer), new byte[] {'\n'}))
                      .addListener(ChannelFutureListener.CLOSE));
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext client, Throwable tooLongOrReset) {
    client.close();
  }
}
