package host.front;

import static host.front.Rig.LONG;
import static host.front.Rig.SHORT;
import static host.front.Rig.addressOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import settings.Address;

class RelayTest {
  private Rig rig;

  @BeforeEach
  void prepare(@TempDir Path directory) {
    rig = new Rig(directory);
  }

  @AfterEach
  void close() throws Exception {
    rig.close();
  }

  @Test
  void aSwitchMovesOnlyNewConnectionsAndADrainClosesTheOldOnes() throws IOException {
    rig.start();
    ServerSocket a = rig.backend(8);
    Rig.Ends old = rig.connect(a);
    ServerSocket b = rig.backend(8);
    assertThat(rig.client.set(addressOf(b)).await().generation()).isEqualTo(2);
    Rig.Ends fresh = rig.connect(b);
    old.assertRelays();
    assertThat(rig.status().open()).isEqualTo(Map.of(addressOf(a), 1, addressOf(b), 1));

    assertThat(rig.client.drain(addressOf(a)).await()).isEqualTo(1);
    old.assertClosed();
    assertThatThrownBy(() -> rig.client.drain(addressOf(b)).await())
        .hasMessage("apiserverfront: refusing to drain the current backend " + addressOf(b));
    fresh.assertRelays();
    assertThat(rig.status().open()).isEqualTo(Map.of(addressOf(b), 1));
    assertThat(rig.status().accepted()).isEqualTo(2);
    rig.stop();
    fresh.assertClosed();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSideThatHasFinishedSendingStillGetsEverything(boolean clientFirst) throws Exception {
    rig.start();
    Rig.Ends ends = rig.connect(rig.backend(8));
    Socket first = clientFirst ? ends.client() : ends.server();
    Socket second = clientFirst ? ends.server() : ends.client();
    assertPassesWholeAndEnds(first, second, 1);
    assertPassesWholeAndEnds(second, first, 2);
    eventually(() -> assertThat(rig.status().open()).isEmpty());
  }

  @Test
  void aBackendThatDoesNotReadHoldsTheClientBack() throws IOException {
    int port = Address.parse(rig.start()).port();
    ServerSocket backend = rig.backend(8);
    SocketChannel client =
        rig.closing(SocketChannel.open(new InetSocketAddress("127.0.0.1", port)));
    Socket server = rig.closing(backend.accept());
    Selector writable = rig.closing(Selector.open());
    client.configureBlocking(false).register(writable, SelectionKey.OP_WRITE);
    ByteBuffer chunk = ByteBuffer.allocateDirect(1 << 20);
    long sent = 0;
    while (writable.select(key -> {}, 300) > 0) {
      sent += client.write(chunk.clear());
      assertThat(sent).as("more than the kernel's buffers can hold").isLessThan(200 << 20);
    }
    client.shutdownOutput();
    assertThat(server.getInputStream().transferTo(OutputStream.nullOutputStream())).isEqualTo(sent);
  }

  @Test
  void aResetOnOneSideClosesTheOther() throws IOException {
    rig.start();
    Rig.Ends ends = rig.connect(rig.backend(8));
    ends.server().setSoLinger(true, 0);
    ends.server().close();
    assertThat(ends.client().getInputStream().read()).isEqualTo(-1);
    eventually(() -> assertThat(rig.status().open()).isEmpty());
  }

  @Test
  void aClientThatVanishesDuringADownloadFreesItsBackend() throws IOException {
    rig.start();
    Rig.Ends ends = rig.connect(rig.backend(8));
    ends.client().close();
    assertThatThrownBy(
            () -> {
              while (true) {
                ends.server().getOutputStream().write(new byte[4096]);
              }
            })
        .isInstanceOf(IOException.class);
    assertThat(rig.status().open()).isEmpty();
  }

  @Test
  void silenceClosesBothSides() throws IOException {
    rig.start(new FrontLimits(LONG, SHORT, LONG, LONG, 9, 9));
    ServerSocket backend = rig.backend(8);
    new Rig.Ends(rig.connect(), rig.closing(backend.accept())).assertClosed();
    assertThat(rig.status().idleClosed()).isEqualTo(1);
  }

  @Test
  void noBackendOrARefusingOneIsADialFailure() throws IOException {
    rig.start();
    assertThat(rig.connect().getInputStream().read()).isEqualTo(-1);
    rig.client.set("127.0.0.1:" + rig.client.hold("deaf").await()).await();
    assertThat(rig.connect().getInputStream().read()).isEqualTo(-1);
    assertThat(rig.status().dialFailures()).isEqualTo(2);
    assertThat(rig.status().open()).isEmpty();
  }

  @Test
  void aDialThatHangsIsGivenUp() throws IOException {
    rig.start(new FrontLimits(SHORT, LONG, LONG, LONG, 9, 9));
    clog(rig.backend(1));
    assertThat(rig.connect().getInputStream().read()).isEqualTo(-1);
    assertThat(rig.status().dialFailures()).isEqualTo(1);
  }

  @Test
  void aDrainClosesAConnectionThatIsStillDialling() throws IOException {
    rig.start(new FrontLimits(LONG, LONG, LONG, LONG, 9, 9));
    ServerSocket stuck = rig.backend(1);
    clog(stuck);
    Socket waiting = rig.connect();
    eventually(() -> assertThat(rig.status().open()).containsEntry(addressOf(stuck), 1));
    rig.backend(8);
    assertThat(rig.client.drain(addressOf(stuck)).await()).isEqualTo(1);
    assertThat(waiting.getInputStream().read()).isEqualTo(-1);
    assertThat(rig.status().dialFailures()).isZero();
  }

  @Test
  void connectionsPastTheLimitAreClosedUntilThereIsRoom() throws IOException {
    rig.start(new FrontLimits(LONG, LONG, LONG, LONG, 1, 9));
    ServerSocket backend = rig.backend(8);
    Rig.Ends only = rig.connect(backend);
    assertThat(rig.connect().getInputStream().read()).isEqualTo(-1);
    only.assertRelays();
    only.client().close();
    only.server().close();
    eventually(() -> assertThat(rig.status().open()).isEmpty());
    rig.connect(backend);
  }

  private static void assertPassesWholeAndEnds(Socket from, Socket to, long seed) throws Exception {
    byte[] bytes = new byte[16 << 20];
    new Random(seed).nextBytes(bytes);
    FutureTask<byte[]> received = new FutureTask<>(to.getInputStream()::readAllBytes);
    new Thread(received).start();
    from.getOutputStream().write(bytes);
    from.shutdownOutput();
    assertThat(Arrays.mismatch(received.get(), bytes)).isEqualTo(-1);
  }

  /** Fills a listener's backlog, after which the kernel ignores whoever connects. */
  private void clog(ServerSocket server) {
    assertThatThrownBy(
            () -> {
              while (true) {
                rig.closing(new Socket()).connect(server.getLocalSocketAddress(), 200);
              }
            })
        .isInstanceOf(SocketTimeoutException.class);
  }
}
