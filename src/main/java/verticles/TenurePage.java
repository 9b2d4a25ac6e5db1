package verticles;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Handler;
import io.vertx.ext.web.RoutingContext;
import java.util.Optional;
import web.LiveRoutes;

/**
 * The live page and its JSON, for a {@code Router} of your own. It needs vertx-web.
 *
 * <pre>{@code
 * router.route("/ops/*").handler(yourLogin);
 * router.route("/ops/tenure/*").handler(new TenurePage(tenure));
 * }</pre>
 *
 * <p>The route's path ends in {@code /*}. The page names every tenant and checks nobody, so put a
 * login that admits only administrators before it. It answers 503 while Tenure is not deployed.
 */
public final class TenurePage implements Handler<RoutingContext> {
  private final Tenure tenure;

  /** From now on Tenure counts the application's own event-bus traffic, for the page to show. */
  public TenurePage(Tenure tenure) {
    this.tenure = tenure;
    tenure.pageMounted();
  }

  @Override
  public void handle(RoutingContext routing) {
    String below = requireNonNullElse(routing.pathParam("*"), "").replaceFirst("^/", "");
    String path = routing.normalizedPath();
    Optional<LiveRoutes> page = tenure.page();
    if (page.isEmpty()) {
      routing.response().setStatusCode(503).end("Tenure is not deployed\n");
    } else if (!below.isEmpty() || path.endsWith("/")) {
      page.get().serve(routing.request(), "/" + below);
    } else {
      // The page's links are relative, as this is, so that a proxy may put it under any path.
      String query = routing.request().query();
      routing.redirect(
          "." + path.substring(path.lastIndexOf('/')) + "/" + (query == null ? "" : "?" + query));
    }
  }
}
