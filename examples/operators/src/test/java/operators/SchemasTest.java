package operators;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import io.fabric8.kubernetes.api.model.Secret;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import operators.Schemas.Schema;
import testkit.TenureTest;
import testkit.World;
import verticles.Tenure;

class SchemasTest {
  private static final Path MANIFESTS = Path.of("k8s/schema.yaml");
  private static final String URL = "jdbc:h2:mem:test;DATABASE_TO_UPPER=false";

  @TenureTest
  void aUserFollowsItsSecretAndIsDroppedWithItsSchema(World world) throws SQLException {
    world.closing(DriverManager.getConnection(URL));
    world.install(MANIFESTS);
    Tenure tenure =
        world
            .tenure("controllers: []\nworkspaces: [$root:a]")
            .kubeconfig(world.account(MANIFESTS, "a"));
    new Schemas(new Database(URL)).register(tenure);
    world.start(tenure);
    String user = world.workspace("a") + ".shop";

    world.create("a", Schema.class, "shop", "spec: {secret: login}");
    eventually(
        () ->
            assertThat(world.get("a", Schema.class, "shop").status().error())
                .isEqualTo("no such Secret"));

    world.create("a", Secret.class, "login", "stringData: {password: \"it's one\"}");
    eventually(
        () ->
            assertThat(world.get("a", Schema.class, "shop").status())
                .isEqualTo(new Schemas.Status(user, null)));
    assertThat(logsIn(user, "it's one")).isTrue();

    world.patch("a", Secret.class, "login", "stringData: {password: two}");
    eventually(() -> assertThat(logsIn(user, "two")).isTrue());

    world.delete("a", Schema.class, "shop");
    eventually(() -> assertThat(world.find("a", Schema.class, "shop")).isEmpty());
    assertThat(logsIn(user, "two")).isFalse();
  }

  private static boolean logsIn(String user, String password) {
    try (Connection connection = DriverManager.getConnection(URL, user, password)) {
      return connection.isValid(1);
    } catch (SQLException refused) {
      return false;
    }
  }
}
