package example;

import bus.Grant;
import bus.Leases;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.ext.web.Router;
import settings.Settings;
import verticles.Tenure;

/** A web application that runs a controller of its own and holds a subnet. */
public final class App {
  private App() {}

  /** Listens on loopback. The properties {@code port} and {@code provider} change the defaults. */
  public static void main(String[] args) {
    Vertx vertx = Vertx.vertx();
    Settings settings =
        Settings.parse("controllers: [subnetlease]")
            .with("provider", System.getProperty("provider", "kubernetes"));
    Tenure tenure = new Tenure(vertx, settings);
    Greetings.register(tenure);

    Runtime.getRuntime().addShutdownHook(new Thread(() -> vertx.close().await()));
    try {
      vertx.deployVerticle(tenure).await();
      HttpServer server = serve(vertx, tenure.leases(), Integer.getInteger("port", 8081)).await();
      System.out.println("Serving http://127.0.0.1:" + server.actualPort() + "/subnet");
    } catch (Exception e) {
      System.err.println("Cannot start: " + e.getMessage());
      // On an event loop this would wait for the hook, which waits for that event loop.
      System.exit(1);
    }
  }

  private static Future<HttpServer> serve(Vertx vertx, Leases leases, int port) {
    Uni<String> subnet = leases.subnet("root:acme", "web", "nodes").map(Grant::value);
    Router router = Router.router(vertx);
    router.get("/subnet").handler(http -> subnet.subscribe().with(http::end, http::fail));
    return vertx.createHttpServer().requestHandler(router).listen(port, "127.0.0.1");
  }
}
