package controllers.openbaoserver;

import static org.assertj.core.api.Assertions.assertThat;

import api.OpenBaoServer;
import api.OpenBaoStatus;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import testkit.KubernetesWorld;
import testkit.TenureExtension;

@ExtendWith(TenureExtension.class)
class PostgresTest {
  @Test
  void secretsLiveInTheDatabaseAndAnEmptyOneIsNeverInitialisedOverTheKeys(KubernetesWorld world)
      throws Exception {
    Postgres postgres = world.closing(new Postgres("vault", "empty"));
    BaoWorld bao = new BaoWorld(world);
    world.start(
        bao.config(
            "{trustedWorkspaces: ['$root:acme'], hostPaths: ['%s']}"
                .formatted(postgres.directory)));
    world.create("acme", OpenBaoServer.class, "main", storage(postgres, "vault"));
    OpenBaoStatus first = bao.ready("acme");
    bao.admin(first).putSecret("secret/data/x", "kept");
    String keys = BaoWorld.read(first.refs().unsealKeys());
    assertThat(BaoWorld.directory(first).resolve("data")).doesNotExist();

    world.patch("acme", OpenBaoServer.class, "main", storage(postgres, "empty"));
    bao.failed("acme", "main", "StorageMissing");
    assertThat(BaoWorld.read(first.refs().unsealKeys())).isEqualTo(keys);

    world.patch("acme", OpenBaoServer.class, "main", storage(postgres, "vault"));
    assertThat(bao.admin(bao.restarted("acme", first)).secret("secret/data/x")).isEqualTo("kept");
  }

  private static String storage(Postgres postgres, String database) {
    return "spec: {storage: {postgres: {socketDir: '%s', user: %s, database: %s}}}"
        .formatted(postgres.directory, Postgres.USER, database);
  }
}
