package bench;

import api.SubnetLease;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.PoolOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import plane.Server;
import runtime.Outcome;
import settings.Settings;
import util.Contexts;
import verticles.Tenure;

/**
 * Reconciles that each wait a second for a loopback server, from the first call to the last answer.
 */
final class WaitingBench {
  private WaitingBench() {}

  /**
   * The Tenure side, as a process of its own: the kubeconfig, the server's port and the workers.
   */
  static final class Embedded {
    public static void main(String[] arguments) throws InterruptedException {
      Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
      int workers = Integer.parseInt(arguments[2]);
      HttpClientAgent client = vertx.createHttpClient(new PoolOptions().setHttp1MaxSize(workers));
      Supplier<Future<Buffer>> call =
          () ->
              client
                  .request(HttpMethod.GET, Integer.parseInt(arguments[1]), "127.0.0.1", "/")
                  .compose(request -> request.send().compose(HttpClientResponse::body));
      Tenure tenure =
          new Tenure(vertx, Settings.parse("controllers: []")).kubeconfig(Path.of(arguments[0]));
      tenure
          .controller("waiting", SubnetLease.class)
          .workers(workers)
          .reconcile((lease, request) -> Contexts.uni(call).replaceWith(Outcome.DONE));
      vertx.deployVerticle(tenure).await();
      new CountDownLatch(1).await();
    }
  }

  private interface Command {
    List<String> on(int port) throws IOException;
  }

  public static void main(String[] arguments) throws IOException {
    int objects = Report.option("leases", 5000);
    String many = Integer.toString(objects);
    Contender.SDK_PLAIN.train();
    Contender.BARE_LOOP.train();
    Report.table(
        objects + " reconciles that each wait 1 s", "", "Seconds", "Threads", "Peak RSS MB");
    try (Stage stage = Stage.empty()) {
      stage.createLeases("w", 0, objects, 125);
      Samples tenure =
          measure(
              "Tenure, " + many + " workers",
              stage,
              objects,
              Report.runs(),
              port ->
                  Contender.driver(Embedded.class, stage.kubeconfig().toString(), "" + port, many));
      measure(
          "SDK, " + many + " threads",
          stage,
          objects,
          Report.runs(),
          port -> Contender.peer(stage, "wait", "http://127.0.0.1:" + port, many));
      Samples go =
          measure(
              "controller-runtime, " + many + " workers",
              stage,
              objects,
              Report.runs(),
              port ->
                  Contender.go(
                      "kubernetes", stage.kubeconfig(), "wait", "http://127.0.0.1:" + port, many));
      Targets.atLeast("Speed of waiting reconciles, over controller-runtime", 1, go.over(tenure));
    }
  }

  private static Samples measure(String label, Stage stage, int objects, int runs, Command command)
      throws IOException {
    Samples seconds = new Samples();
    Samples threads = new Samples();
    Samples rss = new Samples();
    for (int run = 0; run < runs; run++) {
      AtomicLong first = new AtomicLong();
      AtomicInteger answered = new AtomicInteger();
      CompletableFuture<Double> done = new CompletableFuture<>();
      HttpServer slow =
          stage
              .vertx
              .createHttpServer(new HttpServerOptions().setAcceptBacklog(objects))
              .requestHandler(
                  request -> {
                    first.compareAndSet(0, System.nanoTime());
                    stage
                        .vertx
                        .timer(1000)
                        .compose(waited -> request.response().end())
                        .onSuccess(
                            sent -> {
                              if (answered.incrementAndGet() == objects) {
                                done.complete(Report.secondsSince(first.get()));
                              }
                            });
                  })
              .listen(0, "127.0.0.1")
              .await();
      try (Server process = Server.start(command.on(slow.actualPort()), stage.log())) {
        seconds.add(done.orTimeout(5, TimeUnit.MINUTES).join());
        threads.add(Stage.status(process, "Threads"));
        rss.add(Stage.status(process, "VmHWM") / 1000);
      }
      slow.close().await();
    }
    Report.row(label, seconds, threads.median(), rss.median());
    return seconds;
  }
}
