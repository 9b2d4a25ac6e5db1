package controllers.openbaoserver;

import static org.assertj.core.api.Assertions.assertThat;

import api.OpenBaoServer;
import api.OpenBaoStatus;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;
import util.PrivateFiles;
import verticles.Tenure;

@ExtendWith(TenureExtension.class)
class BackupTest {
  @Test
  void aCopyOfTheDirectoryOpensInAnotherWorkspaceBesideItsOriginal(KubernetesWorld world)
      throws Exception {
    BaoWorld bao = new BaoWorld(world);
    Tenure tenure = world.start(bao.config(""));
    world.create("acme", OpenBaoServer.class, "main", "");
    OpenBaoStatus original = bao.ready("acme");
    bao.admin(original).putSecret("secret/data/x", "kept");
    world.stop(tenure);
    bao.processes().forEach(ProcessHandle::destroy);
    World.eventually(() -> assertThat(bao.processes()).isEmpty());

    Path directory = BaoWorld.directory(original);
    Path home = PrivateFiles.directory(bao.home("other"));
    assertThat(
            new ProcessBuilder("cp", "-Rp", directory.toString(), home.toString())
                .start()
                .waitFor())
        .isZero();
    world.create("other", OpenBaoServer.class, "main", "");
    world.start(bao.config(""));

    OpenBaoStatus restored = bao.ready("other");
    assertThat(bao.admin(restored).secret("secret/data/x")).isEqualTo("kept");
    assertThat(restored.caBundle()).isEqualTo(original.caBundle());
    assertThat(bao.restarted("acme", original).address())
        .isEqualTo(original.address())
        .isNotEqualTo(restored.address());
  }
}
