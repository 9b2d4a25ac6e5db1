package cli.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.io.TempDir;
import plane.Admin;
import plane.KcpServer;

class KcpServerTest {
  @Test
  @EnabledIf(value = "plane.KcpServer#available", disabledReason = "there is no kcp on PATH")
  void itStartsAgainOnItsOwnDirectory(@TempDir Path directory) {
    Set<String> uids = new HashSet<>();
    for (int start = 0; start < 2; start++) {
      try (KcpServer kcp = KcpServer.start(directory, line -> {});
          Admin admin = new Admin(kcp.adminKubeconfig())) {
        String url = admin.api().server() + "/api/v1/namespaces/default";
        uids.add(admin.find(url).orElseThrow().at("/metadata/uid").asString());
      }
    }
    assertThat(uids).hasSize(1);
  }
}
