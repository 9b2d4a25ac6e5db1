package cli.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static testkit.World.eventually;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import plane.ControlPlane;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import util.PrivateFiles;

/** The sockets of a local control plane's etcd. */
@ExtendWith(TenureExtension.class)
class ControlPlaneTest {
  @Test
  void etcdListensOnlyInAPrivateFolder(KubernetesWorld world) throws IOException {
    Path sockets = world.plane().etcdSocket().getParent();

    assertThat(PrivateFiles.list(sockets))
        .extracting(socket -> socket.getFileName().toString())
        .containsExactlyInAnyOrder("localhost:2379", "localhost:2380");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(sockets)))
        .isEqualTo("rwx------");
  }

  @Test
  void etcdStartsWhereAKilledOneLeftItsSocket(@TempDir Path directory) throws IOException {
    try (ControlPlane plane = new ControlPlane(directory, line -> {})) {
      UnixDomainSocketAddress socket = UnixDomainSocketAddress.of(plane.etcdSocket());
      PrivateFiles.directory(plane.etcdSocket().getParent());
      ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(socket).close();

      plane.startEtcd();

      eventually(
          () ->
              assertThatCode(() -> SocketChannel.open(socket).close()).doesNotThrowAnyException());
    }
  }
}
