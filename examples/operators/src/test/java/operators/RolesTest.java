package operators;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Vertx;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import settings.Settings;
import verticles.Tenure;

/** This application does not depend on the CRD generator. */
class RolesTest {
  private final Vertx vertx = Vertx.vertx();

  @AfterEach
  void close() {
    vertx.close().await();
  }

  @Test
  void rolesAreGeneratedWithoutItAndDefiningAKindAsksForIt() {
    Tenure tenure = new Tenure(vertx, Settings.parse("controllers: []\nworkspaces: [root:a]"));
    WebPages.register(tenure);

    assertThat(tenure.manifests("pages").yaml())
        .contains("webpages/status", "ingresses")
        .doesNotContain("ClusterRole");
    assertThatThrownBy(() -> tenure.manifests("pages").define(WebPages.WebPage.class).yaml())
        .hasMessageContaining("add io.fabric8:crd-generator-api-v2");
  }
}
