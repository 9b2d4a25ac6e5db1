package faults;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.Wish;
import bus.Grant;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.nio.file.Path;
import settings.Settings;
import verticles.Tenure;

/**
 * A replica as a program that embeds Tenure, so that the fault run can take host-side leases. It
 * uses the documented API alone, and so runs on an earlier release too.
 */
public final class HostedReplica {
  private HostedReplica() {}

  /** Takes a config, a kubeconfig and a loopback port, which serves {@code /VERB/KIND/KEY}. */
  public static void main(String[] arguments) {
    Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    Tenure tenure =
        new Tenure(vertx, Settings.load(Path.of(arguments[0]))).kubeconfig(Path.of(arguments[1]));
    String deployment = vertx.deployVerticle(tenure).await();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> vertx.undeploy(deployment).await()));
    vertx
        .createHttpServer()
        .requestHandler(
            request -> {
              String[] path = request.path().split("/");
              LeaseKind kind = LeaseKind.valueOf(path[2]);
              LeaseKey key = new LeaseKey(request.getParam("workspace"), "host", path[3]);
              Uni<String> answer =
                  path[1].equals("acquire")
                      ? tenure.leases().acquire(kind, key, Wish.ANY).map(Grant::value)
                      : tenure.leases().release(kind, key).replaceWith("");
              answer
                  .subscribe()
                  .with(
                      request.response()::end,
                      failure -> request.response().setStatusCode(503).end());
            })
        .listen(Integer.parseInt(arguments[2]), "127.0.0.1")
        .await();
  }
}
