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
import java.util.Map;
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
    List<Contender> contenders =
        Contender.chosen(Contender.TENURE, Contender.GO_PLAIN, Contender.SDK_PLAIN);
    for (Contender contender : contenders) {
      // The embedded Tenure starts as the bare loop does.
      (contender == Contender.TENURE ? Contender.BARE_LOOP : contender).train();
    }
    Report.table(
        objects + " reconciles that each wait 1 s, with as many workers",
        "",
        "Seconds",
        "Threads",
        "Peak RSS MB");
    Map<Contender, Samples> seconds = Contender.each(Samples::new);
    try (Stage stage = Stage.from(Stage.template(objects, 125))) {
      stage.awaitCalm();
      for (Contender contender : contenders) {
        Command command = port -> command(contender, stage, port, many);
        seconds.put(contender, measure(contender.toString(), stage, objects, command));
      }
    }
    Targets.atLeast(
        "Speed of waiting reconciles, over controller-runtime",
        1,
        seconds.get(Contender.GO_PLAIN).over(seconds.get(Contender.TENURE)));
  }

  private static List<String> command(Contender contender, Stage stage, int port, String workers)
      throws IOException {
    String url = "http://127.0.0.1:" + port;
    return switch (contender) {
      case TENURE ->
          Contender.driver(Embedded.class, stage.kubeconfig().toString(), "" + port, workers);
      case GO_PLAIN -> Contender.go("kubernetes", stage.kubeconfig(), "wait", url, workers);
      case SDK_PLAIN -> Contender.peer(stage, "wait", url, workers);
      default -> throw new IllegalArgumentException(contender + " has no reconcile that waits");
    };
  }

  private static Samples measure(String label, Stage stage, int objects, Command command)
      throws IOException {
    Samples seconds = new Samples();
    Samples threads = new Samples();
    Samples rss = new Samples();
    for (int run = 0; run < Report.runs(); run++) {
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
