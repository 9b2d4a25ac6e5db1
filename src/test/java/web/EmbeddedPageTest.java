package web;

import static org.assertj.core.api.Assertions.assertThat;

import api.Exported;
import api.SubnetLease;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.Cookie;
import io.vertx.ext.web.Router;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import runtime.Outcome;
import testkit.TenureExtension;
import testkit.World;
import verticles.Tenure;
import verticles.TenurePage;

/** The page on an application's own router, behind its login, with its own addresses on the bus. */
@ExtendWith({BrowserExtension.class, TenureExtension.class})
class EmbeddedPageTest {
  private static final class OrdersVerticle extends VerticleBase {
    @Override
    public Future<?> start() {
      vertx
          .eventBus()
          .<String>consumer(
              "shop.orders",
              order -> {
                if (order.body().equals("bad")) {
                  order.fail(1, "no");
                } else {
                  order.reply("yes");
                }
              });
      return Future.succeededFuture();
    }
  }

  private static Site serve(World world, Router router) {
    return new Site(
        world
            .vertx()
            .createHttpServer()
            .requestHandler(router)
            .listen(0, "127.0.0.1")
            .await()
            .actualPort());
  }

  @Test
  void thePageLivesUnderTheHostsPathAndLoginAndShowsItsBusAndObjects(World world, Browser browser) {
    Tenure tenure = world.tenure("controllers: [subnetlease]").kubeconfig(world.adminKubeconfig());
    // Another controller writes this kind's status, so no run follows a change of it.
    tenure
        .controller("audit", SubnetLease.class)
        .export(Exported.APPLICATIONS)
        .reconcile((lease, request) -> Uni.createFrom().item(Outcome.DONE));
    Router router = Router.router(world.vertx());
    AtomicReference<String> session = new AtomicReference<>("secret");
    router
        .route("/ops/*")
        .handler(
            routing -> {
              Cookie cookie = routing.request().getCookie("session");
              if (cookie != null && cookie.getValue().equals(session.get())) {
                routing.next();
              } else {
                routing.redirect("/login");
              }
            });
    router.route("/login").handler(routing -> routing.end("Sign in"));
    router.route("/ops/tenure/*").handler(new TenurePage(tenure));
    Site site = serve(world, router);
    world.start(tenure);
    world.vertx().deployVerticle(new OrdersVerticle()).await();
    Future.join(
            Stream.of("a", "b", "bad")
                .map(order -> world.vertx().eventBus().request("shop.orders", order))
                .toList())
        .otherwiseEmpty()
        .await();
    PageHealthTest.contend(world, "acme", 1);

    assertThat(tenure.httpPort()).isEmpty();
    assertThat(site.answer("/ops/tenure/api/overview")).startsWith("302 ");
    browser.open(site.url() + "/login");
    browser.setCookie("session", "secret");
    browser.open(site.url() + "/ops/tenure?q=late");

    browser.await("#troubles tr[data-key^=audit]", "late", "RequestedPrefixUnavailable");
    browser.await("#pools", "1 of 256 held");
    browser.await("#bus", "shop.orders", "Orders", "leases.objects");
    String cell = "#bus tr[data-key='shop.orders'] [data-label=%s]";
    assertThat(
            Stream.of("Messages", "Failed", "Backlog")
                .map(label -> browser.text(cell.formatted(label))))
        .containsExactly("3", "1", "0");
    assertThat(browser.address()).endsWith("/ops/tenure/?q=late");

    session.set("ended");
    browser.await("#warnings", "you are signed out");
  }

  @Test
  void anyKindOfRouteWillDoAndNoneAnswersWhileTenureIsNotDeployed(World world) {
    Tenure tenure = world.tenure("controllers: []");
    TenurePage page = new TenurePage(tenure);
    Router inner = Router.router(world.vertx());
    inner.route("/*").handler(page);
    Router router = Router.router(world.vertx());
    router.route("/inner/*").subRouter(inner);
    router.route("/teams/:team/page/*").handler(page);
    router.route("/*").handler(page);
    Site site = serve(world, router);
    assertThat(site.answer("/")).startsWith("503 ");

    world.start(tenure);

    for (String base : List.of("/", "/inner/", "/teams/blue/page/")) {
      assertThat(site.text(base)).contains("page.js");
      assertThat(site.text(base + "api/overview")).contains("replicas");
      assertThat(site.answer(base + "more/api/overview")).startsWith("404 ");
      assertThat(site.answer(base + "metrics")).startsWith("404 ");
      assertThat(site.send("POST", base, "").statusCode()).isEqualTo(405);
    }
    assertThat(site.send("GET", "/inner", "").headers().firstValue("location"))
        .contains("./inner/");
    world.stop(tenure);
    assertThat(site.answer("/api/overview")).startsWith("503 ");
  }
}
