package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import plane.Server;

/**
 * The programs that are compared, each as a process on its best flags and its own class archive.
 */
enum Contender {
  TENURE("Tenure"),
  GO_PLAIN("controller-runtime, plain"),
  GO_FINALIZER("controller-runtime with finalizer"),
  SDK_PLAIN("SDK, plain"),
  SDK_FINALIZER("SDK with finalizer"),
  BARE_LOOP("Bare loop");

  /**
   * The launcher's collector, compiler and huge pages, with the starting heap that was the best
   * found for the SDK.
   */
  private static final String FLAGS =
      System.getProperty(
          "bench.peerFlags",
          "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:Tier3LoadFeedback=1000"
              + " -XX:Tier3BackEdgeThreshold=2000 -Xms96m -Xmn64m -Xmx4g -XX:-UsePerfData"
              + " -XX:+UseTransparentHugePages -Xlog:cds*=off");

  private static final Set<Contender> TRAINED = EnumSet.noneOf(Contender.class);

  private final String label;

  Contender(String label) {
    this.label = label;
  }

  /**
   * Those named by the option {@code only}, such as {@code only=TENURE,BARE_LOOP}, else those
   * given. A target that needs another is shown as not measured.
   */
  static List<Contender> chosen(Contender... usual) {
    return named("only", List.of(usual));
  }

  static List<Contender> named(String option, List<Contender> usual) {
    String names = System.getProperty("bench." + option);
    return names == null ? usual : Stream.of(names.split(",")).map(Contender::valueOf).toList();
  }

  /** Room for every contender's figures, whether or not it runs. */
  static <T> Map<Contender, T> each(Supplier<T> figures) {
    Map<Contender, T> all = new EnumMap<>(Contender.class);
    Stream.of(values()).forEach(contender -> all.put(contender, figures.get()));
    return all;
  }

  /** The slow ones that the option {@code once} keeps to the first run of a long benchmark. */
  static List<Contender> once() {
    return named("once", List.of());
  }

  /** Does a small job once, so that the timed runs find a class archive. */
  void train() throws IOException {
    if (isGo() || TRAINED.contains(this)) {
      return;
    }
    try (Stage stage = Stage.empty()) {
      stage.createLeases("train", 0, 200, 4);
      Grants grants = stage.watchLeases();
      Server process = stage.keep(Server.start(command(stage), stage.log()));
      grants.await(200);
      if (this != BARE_LOOP) {
        stage.createLeases("train", 200, 220, 4);
        grants.await(220);
      }
      process.handle().destroy();
      process.endsWithin(Duration.ofMinutes(1));
    }
    TRAINED.add(this);
  }

  Server start(Stage stage) throws IOException {
    return stage.keep(Server.start(command(stage), stage.log()));
  }

  boolean isGo() {
    return this == GO_PLAIN || this == GO_FINALIZER;
  }

  /** The Go peer for a provider, with its arguments. */
  static List<String> go(String provider, Path kubeconfig, String... arguments) {
    return Stream.concat(
            Stream.of("bench/target/go/" + provider, kubeconfig.toString()), Stream.of(arguments))
        .toList();
  }

  /** The SDK's peer with other arguments. */
  static List<String> peer(Stage stage, String... arguments) throws IOException {
    List<String> command =
        SDK_PLAIN.java(
            "bench/target/peer.jar:" + Files.readString(Path.of("bench/target/classpath")));
    command.addAll(List.of("-Dkubeconfig=" + stage.kubeconfig(), "peer.Peer"));
    command.addAll(List.of(arguments));
    return command;
  }

  /** A main class of the drivers, on the same flags. */
  static List<String> driver(Class<?> main, String... arguments) throws IOException {
    String tenure;
    try (var jars = Files.newDirectoryStream(Path.of("target"), "tenure-*[0-9].jar")) {
      tenure = jars.iterator().next().toString();
    }
    List<String> command =
        BARE_LOOP.java(
            "target/bench.jar:" + tenure + ":" + Files.readString(Path.of("target/classpath")));
    command.addAll(
        List.of("-Dlogback.configurationFile=src/test/resources/logback-test.xml", main.getName()));
    command.addAll(List.of(arguments));
    return command;
  }

  private List<String> command(Stage stage) throws IOException {
    return switch (this) {
      case TENURE ->
          List.of(
              "./tenure",
              "run",
              "--config",
              stage.config().toString(),
              "--kubeconfig",
              stage.kubeconfig().toString());
      case GO_PLAIN -> go("kubernetes", stage.kubeconfig(), "plain");
      case GO_FINALIZER -> go("kubernetes", stage.kubeconfig(), "finalizer");
      case SDK_PLAIN -> peer(stage, "plain");
      case SDK_FINALIZER -> peer(stage, "finalizer");
      case BARE_LOOP -> driver(BareLoop.class, stage.kubeconfig().toString());
    };
  }

  private List<String> java(String classpath) {
    boolean archived =
        TRAINED.contains(this) || (this == SDK_PLAIN && TRAINED.contains(SDK_FINALIZER));
    List<String> command =
        new ArrayList<>(
            List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
    command.addAll(List.of(FLAGS.split(" ")));
    command.add(
        (archived ? "-XX:SharedArchiveFile=" : "-XX:ArchiveClassesAtExit=")
            + "target/"
            + name()
            + ".jsa");
    command.addAll(List.of("-cp", classpath));
    return command;
  }

  @Override
  public String toString() {
    return label;
  }
}
