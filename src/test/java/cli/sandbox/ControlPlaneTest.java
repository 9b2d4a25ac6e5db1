package cli.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import util.PrivateFiles;

/** What other users of the machine can reach of a local control plane. */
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
}
