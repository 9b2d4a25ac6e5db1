package bench;

import api.Exported;
import api.SubnetLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import kube.Kind;
import kube.workspaces.Kube;
import plane.Server;
import settings.Settings;
import support.KcpWorld;
import util.Json;

/**
 * The cold start on the real kcp from {@code PATH}, in few workspaces and in many. Making a
 * workspace is slow, so all runs share them, and each status is cleared between runs.
 */
final class KcpColdStartBench {
  private static final Kind<SubnetLease> LEASES = Kind.of(SubnetLease.class);
  private static final int FEW = 25;

  private final KcpWorld world = KcpWorld.onRealKcp();
  private final List<String> clusters = new ArrayList<>();
  private final int leases = Report.option("leases", 2000);
  private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
  private String export = "";

  public static void main(String[] arguments) throws Exception {
    KcpColdStartBench bench = new KcpColdStartBench();
    Map<Contender, ColdStartBench.Figures> few = bench.measure(FEW);
    Map<Contender, ColdStartBench.Figures> many = bench.measure(Report.option("workspaces", 1000));
    if (!Contender.someLeftOut()) {
      ColdStartBench.Figures tenure = many.get(Contender.TENURE);
      Targets.atLeast(
          "Speed on kcp in many workspaces, over " + Contender.BARE_LOOP,
          0.95,
          many.get(Contender.BARE_LOOP).wall().over(tenure.wall()));
      Targets.atMost(
          "CPU there, over that in " + FEW,
          1.1,
          tenure.cpu().over(few.get(Contender.TENURE).cpu()));
      Targets.atMost(
          "Live heap there, over that in " + FEW,
          1.1,
          tenure.heap().over(few.get(Contender.TENURE).heap()));
    }
    System.exit(0);
  }

  private Map<Contender, ColdStartBench.Figures> measure(int workspaces) throws IOException {
    while (clusters.size() < workspaces) {
      String name = "w" + clusters.size();
      clusters.add(world.unboundWorkspace(name));
      world.bind(name, Exported.APPLICATIONS, Exported.APPLICATIONS);
    }
    export = world.virtual("w0", Exported.APPLICATIONS).replaceFirst("/clusters/[^/]*$", "");
    IntFunction<String> collection =
        n -> export + "/clusters/" + clusters.get(n % workspaces) + LEASES.path("");
    each(HttpMethod.POST, collection, n -> Stage.lease("o" + n));
    Map<Contender, ColdStartBench.Figures> figures = new EnumMap<>(Contender.class);
    List<Contender> contenders =
        Contender.chosen(
            Contender.TENURE, Contender.GO_PLAIN, Contender.GO_FINALIZER, Contender.BARE_LOOP);
    for (int run = 0; run < Report.runs(); run++) {
      for (Contender contender : contenders) {
        contender.train();
        runOnce(contender, figures.computeIfAbsent(contender, any -> new ColdStartBench.Figures()));
        each(
            HttpMethod.PATCH,
            n -> collection.apply(n) + "/o" + n + "/status",
            n -> Json.object().putNull("status"));
        if (contender == Contender.GO_FINALIZER) {
          each(
              HttpMethod.PATCH,
              n -> collection.apply(n) + "/o" + n,
              n -> world.yaml("metadata: {finalizers: null}"));
        }
        world.admin().send(HttpMethod.DELETE, world.home(Kind.of(ConfigMap.class)), null);
      }
    }
    each(HttpMethod.DELETE, n -> collection.apply(n) + "/o" + n, n -> Map.of());
    ColdStartBench.print(
        "Cold start on kcp, " + leases + " leases in " + workspaces + " workspaces", figures);
    return figures;
  }

  private void runOnce(Contender contender, ColdStartBench.Figures figures) throws IOException {
    Kube outside = Stage.connect(vertx, world.operatorKubeconfig());
    Grants grants =
        new Grants(outside.watchUrl(export + "/clusters/*" + LEASES.path("")), "/status/prefix");
    ProcessHandle kcp =
        ProcessHandle.current()
            .descendants()
            .filter(child -> child.info().command().orElse("").endsWith("/kcp"))
            .findAny()
            .orElseThrow();
    Stage.awaitCalm(vertx, kcp);
    double serverCpu = Report.cpuSeconds(kcp);
    List<String> command = command(contender);
    long began = System.nanoTime();
    try (Server process = Server.start(command, world.directory().resolve("log"))) {
      figures.wall().add((grants.await(leases) - began) / 1e9);
      figures.server().add(Report.cpuSeconds(kcp) - serverCpu);
      figures.writes().add(Double.NaN);
      figures.addUse(contender, process);
    }
    outside.close().await();
  }

  private List<String> command(Contender contender) throws IOException {
    Path kubeconfig = world.operatorKubeconfig();
    if (contender.isGo()) {
      return Contender.go(
          "kcp",
          kubeconfig,
          contender == Contender.GO_PLAIN ? "plain" : "finalizer",
          world.root(world.provider()),
          Exported.APPLICATIONS);
    } else if (contender == Contender.BARE_LOOP) {
      return Contender.driver(BareLoop.class, kubeconfig.toString(), export);
    }
    Settings settings =
        world.settings(Stage.CONFIG).with("kcp.recheck", Settings.defaults().kcp().recheck());
    Path config = Files.writeString(world.directory().resolve("tenure.yaml"), settings.toYaml());
    return List.of("./tenure", "run", "--config=" + config, "--kubeconfig=" + kubeconfig);
  }

  private void each(HttpMethod method, IntFunction<String> url, IntFunction<Object> body) {
    Burst.each(
        leases,
        16,
        n -> world.operator().api().send(method, url.apply(n), Json.bytes(body.apply(n))));
  }
}
