package bench;

import bench.Trial.Cost;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import support.KcpWorld;
import testkit.KubernetesWorld;
import testkit.World;

/**
 * Times each feature at one size and at ten times that, on both providers, in a warm JVM. Growth is
 * the larger's time over the smaller's, so 10 is linear. The larger runs once, and the smaller
 * {@code runs} times.
 *
 * <p>Options: {@code percent} scales the sizes; {@code shapes} and {@code providers} are regular
 * expressions that pick rows and columns. {@code providers=real} needs {@code kcp} on {@code PATH}.
 */
final class ShapesBench {
  /** Some work, which gives a cost for each of its rows. {@code size} is the smaller one. */
  private record Shape(int size, Function<Trial, List<Cost>> work, List<String> rows) {
    Shape(int size, Function<Trial, List<Cost>> work, String... rows) {
      this(Math.max(4, size * Report.option("percent", 100) / 100), work, List.of(rows));
    }

    List<Cost> run(Provider provider, int times) throws Exception {
      try (Trial trial = new Trial(provider.worlds().get(), size * times)) {
        return work.apply(trial);
      }
    }
  }

  private record Provider(String name, Supplier<World> worlds) {}

  private static final Shape WARM_UP = new Shape(100, LeaseShapes::mixedLengths, "Warm-up");

  private static final List<Shape> SHAPES =
      List.of(
          new Shape(100, LeaseShapes::bareLoop, "Bare loop"),
          new Shape(100, LeaseShapes::life, "Subnets", "Restart", "Deleting their workspaces"),
          new Shape(100, LeaseShapes::ports, "Ports"),
          new Shape(100, LeaseShapes::ipv6, "IPv6"),
          new Shape(100, LeaseShapes::mixedLengths, "Mixed prefix lengths"),
          new Shape(100, LeaseShapes::requested, "Requested, scattered"),
          new Shape(100, LeaseShapes::fullPool, "A full pool; half wait"),
          new Shape(100, LeaseShapes::mirrors, "Mirrors"),
          new Shape(120, LeaseShapes::nested, "Nested: grant", "Nested: delete"),
          new Shape(120, LeaseShapes::poolEdits, "Ten pool edits, on three replicas"),
          new Shape(
              80,
              RuntimeShapes::children,
              "Children: apply",
              "Children: unchanged",
              "Children: prune"),
          new Shape(120, RuntimeShapes::selectors, "Selectors: start", "Selectors: labelling"),
          new Shape(80, RuntimeShapes::pastTheCache, "Reads that miss the cache"),
          new Shape(
              1000,
              LeaseShapes::eventBus,
              "Event bus: acquire",
              "Event bus: 100 more, one by one",
              "Event bus: release"),
          new Shape(100, ControllerShapes::clusters, "Clusters"),
          new Shape(10, ControllerShapes::childApplications, "Child applications"),
          new Shape(
              20, ControllerShapes::hostProcesses, "Host processes: start", "Host processes: stop"),
          new Shape(20, ControllerShapes::grants, "Guest grants"),
          new Shape(4, ControllerShapes::snapshots, "Snapshot: take", "Snapshot: restore"));

  private static final List<Provider> PROVIDERS =
      List.of(
          new Provider("Kubernetes", KubernetesWorld::new),
          new Provider("kcp stand-in", KcpWorld::onStandIn),
          new Provider("Real kcp", KcpWorld::onRealKcp));

  private ShapesBench() {}

  public static void main(String[] arguments) throws Exception {
    List<Provider> providers =
        PROVIDERS.stream()
            .filter(provider -> isChosen("providers", "Kubernetes|stand-in", provider.name()))
            .toList();
    List<String> columns = new ArrayList<>(List.of("Work", "Sizes"));
    for (Provider provider : providers) {
      WARM_UP.run(provider, 10);
      columns.addAll(List.of(provider.name() + ", s", "Growth", "CPU s (growth)"));
    }
    Report.table("Each feature at two sizes", columns.toArray(String[]::new));
    for (Shape shape : SHAPES) {
      if (isChosen("shapes", "", String.join(" ", shape.rows()))) {
        measure(shape, providers);
      }
    }
    System.exit(0);
  }

  private static void measure(Shape shape, List<Provider> providers) throws Exception {
    String sizes = "%,d / %,d".formatted(shape.size(), 10 * shape.size());
    List<List<Object>> rows = new ArrayList<>();
    shape.rows().forEach(name -> rows.add(new ArrayList<>(List.of(name, sizes))));
    for (Provider provider : providers) {
      // The large size goes first, so that a JVM that is still warming up cannot hide growth.
      List<Cost> large = shape.run(provider, 10);
      List<List<Cost>> small = new ArrayList<>();
      for (int run = 0; run < Report.runs(); run++) {
        small.add(shape.run(provider, 1));
      }
      for (int n = 0; n < rows.size(); n++) {
        rows.get(n).addAll(cells(mean(small, n), large.get(n)));
      }
    }
    rows.forEach(row -> Report.row(row.toArray()));
  }

  /** A short run may miss the server's collections and a long one cannot, so it is no median. */
  private static Cost mean(List<List<Cost>> runs, int row) {
    return new Cost(
        runs.stream().mapToDouble(run -> run.get(row).seconds()).sum() / runs.size(),
        runs.stream().mapToDouble(run -> run.get(row).cpuSeconds()).sum() / runs.size());
  }

  private static List<String> cells(Cost small, Cost large) {
    return List.of(
        "%.2f / %.2f".formatted(small.seconds(), large.seconds()),
        "%.1fx".formatted(large.seconds() / small.seconds()),
        small.cpuSeconds() == 0
            ? ""
            : "%.2f (%.1fx)"
                .formatted(large.cpuSeconds(), large.cpuSeconds() / small.cpuSeconds()));
  }

  private static boolean isChosen(String option, String usual, String name) {
    String wanted = System.getProperty("bench." + option, usual);
    return Pattern.compile(wanted, Pattern.CASE_INSENSITIVE).matcher(name).find();
  }
}
