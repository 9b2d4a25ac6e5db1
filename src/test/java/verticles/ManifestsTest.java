package verticles;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import api.Exported;
import api.Resource;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import manifests.Manifests;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import runtime.Outcome;
import runtime.Request;
import settings.Settings;
import support.KcpWorld;
import support.OnEachProvider;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What is generated for an application's controllers is enough for them, and no more. */
class ManifestsTest {
  private static final Vertx VERTX = Vertx.vertx();

  @Group("example.com")
  @Version("v1")
  @Exported("shops")
  record Shop(ObjectMeta metadata, Spec spec, Status status) implements Resource {
    record Spec(@Required String sign) {}

    record Status(String door) {}
  }

  /** A cluster-scoped kind, as the Java Operator SDK would have it. */
  @Group("example.com")
  @Version("v1")
  static final class Mall extends CustomResource<Shop.Spec, Shop.Status> {
    private static final long serialVersionUID = 1;
  }

  @AfterAll
  static void close() {
    VERTX.close().await();
  }

  @OnEachProvider
  void aControllerWorksWithWhatIsGeneratedAndNothingElse(World world) throws IOException {
    world.workspace("acme");
    Tenure tenure = shops(world.tenure("controllers: []\nworkspaces: [$root:acme]"));
    Path file = world.directory().resolve("shops.yaml");

    String yaml =
        tenure.manifests("shop-operator").define(Shop.class).allow(Secret.class, "get").yaml();

    world.install(Files.writeString(file, yaml));
    world.start(tenure.kubeconfig(accountOf(world, tenure)));
    world.create("acme", Secret.class, "key", "data: {door: b3Blbg==}");
    assertThatThrownBy(() -> world.create("acme", Shop.class, "blank", "spec: {}"))
        .hasMessageContaining("spec.sign");
    world.create("acme", Shop.class, "books", "spec: {sign: Books}");
    eventually(
        () ->
            assertThat(world.get("acme", Shop.class, "books").status().door())
                .isEqualTo("b3Blbg=="));
    assertThat(world.get("acme", ConfigMap.class, "books").getData()).containsValue("Books");

    world.patch("acme", Shop.class, "books", "spec: {sign: ''}");
    eventually(() -> assertThat(world.find("acme", ConfigMap.class, "books")).isEmpty());
    world.delete("acme", Shop.class, "books");
    eventually(() -> assertThat(world.find("acme", Shop.class, "books")).isEmpty());
  }

  @Test
  void theRulesAreThoseThatTheRegistrationShowsAndThoseThatAreAllowed() {
    Manifests manifests =
        shops(tenure("controllers: []\nworkspaces: [root:a]"))
            .manifests("x")
            .allowSubresource(Deployment.class, "scale", "patch", "get");

    assertThat(rulesOf(manifests, "Role a/x"))
        .containsExactly(
            "configmaps: create delete get list patch watch",
            "events: create",
            "deployments/scale: get patch",
            "shops: get list patch watch",
            "shops/status: patch");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          controllers: [], workspaces: [root:a, root:a:b] | Role h/x-replicas, Role a/x, Role a--b/x
          controllers: [], workspaces: ["root:a:*"]       | Role h/x-replicas, ClusterRole /x
          controllers: [], namespaceSelector: team        | Role h/x-replicas, ClusterRole /x
          controllers: [portlease], workspaces: [root:a]  | Role a/x
          provider: kcp                                   | ClusterRole /x
          """)
  void thereIsAClusterRoleOnlyWhereRolesCannotDo(String settings, String roles) {
    Manifests manifests = shops(tenure("{homeNamespace: h, " + settings + "}")).manifests("x");

    assertThat(manifests.objects().stream().filter(one -> one.has("rules")).map(ManifestsTest::id))
        .containsExactly(roles.split(", ", -1));
  }

  @Test
  void whatIsClusterScopedOrReadElsewhereIsGrantedClusterWide() {
    Tenure tenure = tenure("controllers: []\nworkspaces: [root, root:a]");
    tenure
        .controller("malls", Mall.class)
        .readsClusterScoped(Node.class)
        .readsUnder(workspace -> List.of("root"))
        .owns(ConfigMap.class)
        .reconcile((mall, request) -> Uni.createFrom().item(Outcome.DONE));
    Manifests manifests = tenure.manifests("x").define(Mall.class);

    assertThat(rulesOf(manifests, "Role a/x")).containsExactly("configmaps: create delete patch");
    assertThat(rulesOf(manifests, "ClusterRole /x"))
        .containsExactly(
            "configmaps: get list watch",
            "events: create",
            "nodes: get list",
            "malls: get list watch",
            "malls/status: patch");
    JsonNode crd = manifests.objects().get(0).path("spec");
    assertThat(crd.path("scope").asString()).isEqualTo("Cluster");
    assertThat(crd.findValue("required").toString()).isEqualTo("[\"sign\"]");
    assertThat(crd.at("/versions/0/subresources").has("status")).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "My Shop", "tenure", "tenure-viewer"})
  void aNameThatIsInvalidOrWouldReplaceAShippedRoleIsRefused(String name) {
    assertThatThrownBy(() -> tenure("").manifests(name)).hasMessageContaining("cannot name");
  }

  private static Tenure tenure(String settings) {
    return new Tenure(VERTX, Settings.parse(settings));
  }

  private static Tenure shops(Tenure tenure) {
    tenure
        .controller("shops", Shop.class)
        .finalizer("example.com/shop")
        .owns(ConfigMap.class)
        .reconcile(ManifestsTest::open);
    return tenure;
  }

  private static Uni<Outcome> open(Shop shop, Request request) {
    ConfigMap sign = new ConfigMapBuilder().withNewMetadata().endMetadata().build();
    sign.getMetadata().setName(shop.name());
    sign.setData(Map.of("sign", shop.spec().sign()));
    return request
        .ownAll(shop.spec().sign().isEmpty() ? List.of() : List.of(sign))
        .chain(() -> request.get(Secret.class, "key"))
        .call(key -> request.applyStatus(new Shop.Status(key.orElseThrow().getData().get("door"))))
        .replaceWith(Outcome.DONE);
  }

  /** The kubeconfig of the account that the generated roles are bound to. */
  private static Path accountOf(World world, Tenure tenure) {
    if (world instanceof KcpWorld kcp) {
      // The kit installs only schemas and exports there, with roles for a user of its own.
      tenure.manifests("shop-operator").objects().stream()
          .filter(object -> object.path("kind").asString().startsWith("ClusterRole"))
          .forEach(role -> kcp.admin().create(kcp.root(kcp.provider()), role));
      kcp.bindRoot();
      return kcp.accountKubeconfig();
    }
    String url =
        "%s/api/v1/namespaces/%s/serviceaccounts/shop-operator/token"
            .formatted(world.admin().api().server(), world.name());
    JsonNode token = world.admin().send(HttpMethod.POST, url, world.yaml("spec: {}"));
    return World.withToken(
        world.adminKubeconfig(),
        token.at("/status/token").asString(),
        world.directory().resolve("account"));
  }

  private static List<String> rulesOf(Manifests manifests, String role) {
    return manifests.objects().stream()
        .filter(object -> id(object).equals(role))
        .flatMap(object -> object.path("rules").valueStream())
        .map(
            rule ->
                rule.at("/resources/0").asString()
                    + ": "
                    + String.join(
                        " ", rule.path("verbs").valueStream().map(JsonNode::asString).toList()))
        .toList();
  }

  private static String id(ObjectNode object) {
    return "%s %s/%s"
        .formatted(
            object.path("kind").asString(),
            object.at("/metadata/namespace").asString(""),
            object.at("/metadata/name").asString());
  }
}
