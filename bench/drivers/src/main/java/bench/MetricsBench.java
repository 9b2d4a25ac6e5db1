package bench;

import alloc.LeaseKey;
import alloc.LeaseKind;
import alloc.policy.PoolReport;
import alloc.policy.PoolUsage;
import alloc.values.Block;
import alloc.values.Extent;
import bus.transport.Bus;
import bus.transport.Pools;
import cli.Standalone;
import io.smallrye.mutiny.Multi;
import io.vertx.core.Deployable;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.spi.ToolProvider;
import java.util.stream.IntStream;
import metrics.ControllerMeters;
import metrics.Meters;
import metrics.history.Health;
import metrics.history.RunReport;
import metrics.history.Trend;
import org.slf4j.LoggerFactory;
import settings.Settings;
import util.PrivateFiles;
import web.Checks;
import web.LoneReplica;
import web.Site;
import web.WebVerticle;

/**
 * What metrics, history and the web server cost. No API server takes part: the hooks get the calls
 * that leases cause, and a made-up allocator describes the pool.
 */
public final class MetricsBench {
  private static final int COLD_LEASES = Report.option("leases", 5000);
  private static final int MANY_LEASES = Report.option("manyLeases", 50_000);
  private static final List<String> PARTS =
      List.of("none", "Vert.x's event-bus metrics", "and meters and history", "and the web server");

  private MetricsBench() {}

  public static void main(String[] arguments) throws Exception {
    coldStart();
    Vertx vertx = Standalone.vertx();
    Meters meters = new Meters(vertx);
    ControllerMeters controller = meters.controller("subnetlease", "SubnetLease", 32);
    hooks(meters, controller);
    holds(vertx, meters, controller);
    System.exit(0);
  }

  /** Fresh JVMs with the launcher's flags and a class archive, each with one more part. */
  private static void coldStart() throws Exception {
    Path directory = Files.createTempDirectory("tenure-bench");
    Path jar = directory.resolve("classes.jar");
    ToolProvider.findFirst("jar")
        .orElseThrow()
        .run(
            System.out,
            System.err,
            "cf",
            jar.toString(),
            "-C",
            "target/classes",
            ".",
            "-C",
            "target/bench-classes",
            "bench",
            "-C",
            "target/test-classes",
            "web/LoneReplica.class");
    String classpath =
        jar + File.pathSeparator + Files.readString(Path.of("target/classpath")).strip();
    Report.table(
        "A cold JVM that only reports " + COLD_LEASES + " leases", "Parts", "CPU ms", "Above none");
    double none = 0;
    for (int parts = 0; parts < PARTS.size(); parts++) {
      Path archive = directory.resolve(parts + ".jsa");
      coldCpu(classpath, "-XX:ArchiveClassesAtExit=" + archive, parts);
      Samples cpu = new Samples();
      for (int run = 0; run < 3 * Report.runs(); run++) {
        cpu.add(coldCpu(classpath, "-XX:SharedArchiveFile=" + archive, parts));
      }
      none = parts == 0 ? cpu.median() : none;
      Report.row(PARTS.get(parts), cpu, cpu.median() - none);
    }
    PrivateFiles.delete(directory);
  }

  private static double coldCpu(String classpath, String archive, int parts) throws Exception {
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Xms64m",
                "-Xmn32m",
                "-Xlog:disable",
                archive,
                "-cp",
                classpath,
                Cold.class.getName(),
                "" + parts,
                "" + COLD_LEASES)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    List<String> lines = child.inputReader().lines().toList();
    check(child.waitFor() == 0, "the cold JVM failed");
    return Double.parseDouble(lines.get(lines.size() - 1));
  }

  /** Sends a request and a change for each lease, and prints the CPU milliseconds it has used. */
  public static final class Cold {
    public static void main(String[] arguments) {
      int parts = Integer.parseInt(arguments[0]);
      int leases = Integer.parseInt(arguments[1]);
      // With or without metrics, the operator has a log, a config and an HTTP client.
      ((ch.qos.logback.classic.Logger) LoggerFactory.getLogger("ROOT"))
          .setLevel(ch.qos.logback.classic.Level.WARN);
      Settings.defaults();
      VertxOptions bare = new VertxOptions().setEventLoopPoolSize(1);
      bare.getFileSystemOptions().setClassPathResolvingEnabled(false);
      Vertx vertx = parts > 0 ? Standalone.vertx() : Vertx.vertx(bare);
      vertx.createHttpClient();
      Bus bus = new Bus(vertx, "tenure", Duration.ofMinutes(1));
      bus.open();
      Meters meters = parts > 1 ? new Meters(vertx) : null;
      ControllerMeters controller =
          meters == null ? null : meters.controller("subnetlease", "SubnetLease", 32);
      if (meters != null) {
        bus.reportTo(meters);
        meters.allocator("subnet");
      }
      if (parts > 2) {
        vertx
            .deployVerticle(LoneReplica.web(vertx, 0, meters, bus, new Checks(), new Checks()))
            .await();
      }
      bus.consume("changes", change -> {});
      bus.consume(
          "requests",
          request -> {
            bus.publish("changes", request.body());
            bus.reply(request, request.body());
          });
      Multi.createFrom()
          .range(0, leases)
          .onItem()
          .transformToUni(lease -> bus.request("requests", lease, Integer.class))
          .merge(32)
          .invoke(
              lease -> {
                if (meters != null) {
                  report(meters, controller, lease, 125);
                }
              })
          .collect()
          .last()
          .await()
          .indefinitely();
      System.out.println(Report.cpuSeconds(ProcessHandle.current()) * 1e3);
      System.exit(0);
    }
  }

  /** Every call that one granted lease makes to the hooks. */
  private static void report(
      Meters meters, ControllerMeters controller, int lease, int workspaces) {
    String workspace = "w" + lease % workspaces;
    RunReport run =
        new RunReport(
            workspace,
            workspace,
            "",
            "lease-" + lease,
            "watch",
            40_000,
            9_000_000,
            RunReport.Result.SUCCESS,
            "",
            null,
            Health.SETTLED,
            "");
    controller.queued(1);
    controller.started(run, 0);
    meters.apiAnswered("PATCH", "api:6443", 200);
    controller.finished(run, run);
  }

  private static void hooks(Meters meters, ControllerMeters controller) {
    Samples cost = new Samples();
    for (int run = 0; run <= Report.runs(); run++) {
      long began = threadCpu();
      IntStream.range(0, MANY_LEASES).forEach(lease -> report(meters, controller, lease, 10_000));
      if (run > 0) {
        cost.add((threadCpu() - began) / 1e3 / MANY_LEASES);
      }
    }
    check(
        controller.load().trend().stream().mapToLong(Trend.Slice::runs).sum()
            == (Report.runs() + 1L) * MANY_LEASES,
        "runs were not counted");
    Report.table("The hooks, warm, with a full history", "Figure", "Value");
    Report.row("CPU microseconds per run", cost);
  }

  /** A 1 ms timer on the server's loop calls a hook, so waits for locks and collections count. */
  private static void holds(Vertx vertx, Meters meters, ControllerMeters controller) {
    Bus bus = new Bus(vertx, "tenure", Duration.ofMinutes(1));
    bus.open();
    bus.reportTo(meters);
    Pools.Reply subnets = new Pools.Reply(List.of(pool()), "");
    bus.<LeaseKind>consume(
        Pools.REQUESTS,
        asked ->
            bus.reply(
                asked,
                asked.body() == LeaseKind.SUBNET ? subnets : new Pools.Reply(List.of(), "")));
    WebVerticle web = LoneReplica.web(vertx, 0, meters, bus, new Checks(), new Checks());
    AtomicLong longest = new AtomicLong();
    AtomicLong busiest = new AtomicLong();
    Deployable watched =
        context -> {
          AtomicLong lastCpu = new AtomicLong(threadCpu());
          AtomicLong last = new AtomicLong(System.nanoTime());
          vertx.setPeriodic(
              1,
              id -> {
                controller.queued(0);
                long cpu = threadCpu();
                busiest.accumulateAndGet(cpu - lastCpu.getAndSet(cpu), Math::max);
                long now = System.nanoTime();
                longest.accumulateAndGet(now - last.getAndSet(now), Math::max);
              });
          return web.deploy(context);
        };
    vertx.deployVerticle(watched).await();
    Site site = new Site(web.port().orElseThrow());
    site.text("/healthz");
    System.gc();
    Report.table(
        "Routes at " + MANY_LEASES + " leases, first request included",
        "Route",
        "Answer ms",
        "Longest hold of the loop, ms",
        "Without waits and collections");
    for (List<String> route :
        List.of(
            List.of("/metrics", "workqueue_depth"),
            List.of("/api/overview", "subnetlease"),
            List.of("/api/maps", "\"held\":" + MANY_LEASES + ".0"),
            List.of("/api/pools", "lease-" + (MANY_LEASES - 1)))) {
      Samples answer = new Samples();
      vertx.timer(20).await();
      longest.set(0);
      busiest.set(0);
      for (int run = 0; run < 3 * Report.runs(); run++) {
        long began = System.nanoTime();
        check(site.text(route.get(0)).contains(route.get(1)), route + " gave a wrong answer");
        answer.add(Report.secondsSince(began) * 1e3);
      }
      Report.row(route.get(0), answer, longest.get() / 1e6, busiest.get() / 1e6);
    }
  }

  private static PoolReport pool() {
    Block all = Block.read(LeaseKind.SUBNET, "10.0.0.0/8").orElseThrow();
    List<PoolReport.Span> spans = new ArrayList<>();
    for (int lease = 0; lease < MANY_LEASES; lease++) {
      Block value = new Block(all.family(), all.first().add(BigInteger.valueOf(lease * 256L)), 24);
      LeaseKey key = new LeaseKey("root:w" + lease % 10_000, "web", "nodes");
      spans.add(
          new PoolReport.Span(value, PoolReport.State.HELD, key, "lease-" + lease, Instant.now()));
    }
    PoolUsage usage = new PoolUsage("default", null, 65_536, spans.size(), 0, 0, 0);
    return new PoolReport(LeaseKind.SUBNET, usage, List.of(Extent.of(all)), 8, spans, List.of());
  }

  private static long threadCpu() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
  }

  private static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalStateException(otherwise);
    }
  }
}
