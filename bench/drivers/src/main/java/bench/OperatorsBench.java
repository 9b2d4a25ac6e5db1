package bench;

import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import plane.Admin;
import plane.Server;

/**
 * The four operators of {@code examples/operators}: their length beside the SDK's, and what Secrets
 * that are none of its business cost the Schema operator.
 */
public final class OperatorsBench {
  private static final Path EXAMPLE = Path.of("examples/operators");
  private static final String SCHEMA = "/apis/example.com/v1/namespaces/app--one/schemas/shop";
  private static final List<String> SCOPES = List.of("root:app:one", "root:app:*");
  private static final String OBJECTS =
      """
      {apiVersion: v1, kind: Namespace, metadata: {name: app--one}}
      ---
      {apiVersion: v1, kind: Namespace, metadata: {name: foreign}}
      ---
      {apiVersion: v1, kind: Secret, metadata: {name: login, namespace: app--one}, stringData: {password: one}}
      ---
      {apiVersion: example.com/v1, kind: Schema, metadata: {name: shop, namespace: app--one}, spec: {secret: login}}
      ---
      {apiVersion: example.com/v1, kind: WebPage, metadata: {name: shop}, spec: {html: Hello, exposed: true}}
      ---
      {apiVersion: example.com/v1, kind: Project, metadata: {name: shop}, spec: {owner: ada}}
      ---
      apiVersion: example.com/v1
      kind: CronJob
      metadata: {name: shop}
      spec:
        schedule: '* * * * *'
        job: {template: {spec: {restartPolicy: Never, containers: [{name: tar, image: busybox}]}}}
      """;

  /** An operator, and what exists once it has done its work. */
  private record Operator(String name, String file, String result, String pointer) {}

  private static final List<Operator> OPERATORS =
      List.of(
          new Operator(
              "webpage",
              "WebPages",
              "/apis/networking.k8s.io/v1/namespaces/default/ingresses/shop",
              "/spec"),
          new Operator("cronjob", "CronJobs", "/apis/batch/v1/namespaces/default/jobs", "/items/0"),
          new Operator("schema", "Schemas", SCHEMA, "/status/user"),
          new Operator(
              "project", "Projects", "/api/v1/namespaces/shop/resourcequotas/project", "/spec"));

  private record Cost(Samples seconds, Samples heap) {}

  private OperatorsBench() {}

  public static void main(String[] arguments) throws IOException {
    build("-Dquick", "-DskipTests", "install");
    build(
        "-f",
        EXAMPLE + "/pom.xml",
        "compile",
        "dependency:build-classpath",
        "-DincludeScope=runtime",
        "-Dmdep.outputFile=target/classpath");
    try (Stage quiet = Stage.empty();
        Stage crowded = Stage.empty()) {
      List.of(quiet, crowded).forEach(OperatorsBench::fill);
      lengths(quiet);
      foreignSecrets(quiet, crowded);
    }
  }

  private static void fill(Stage stage) {
    Stream.concat(
            Admin.manifests(EXAMPLE.resolve("k8s")).stream(), Admin.manifests(OBJECTS).stream())
        .forEach(manifest -> stage.admin.create(stage.admin.api().server(), manifest));
  }

  /** The example's own tests run Tenure's four. The SDK's are run here, so that all eight work. */
  private static void lengths(Stage stage) throws IOException {
    Report.table(
        "Lines of code, without imports, comments and blank lines", "Operator", "Tenure", "SDK");
    String libraries =
        Stream.of(exampleClasspath().split(":"))
            .filter(jar -> jar.contains("/h2-") || jar.contains("/cron-utils-"))
            .reduce(
                "bench/target/peer.jar:" + Files.readString(Path.of("bench/target/classpath")),
                (all, jar) -> all + ":" + jar);
    for (Operator operator : OPERATORS) {
      try (Server sdk = java(stage, libraries, "peer.operators.Main", operator.name())) {
        sdk.awaitReady(() -> has(stage, operator.result(), operator.pointer()));
      }
      lengthOf(operator.file());
    }
    lengthOf("Main");
  }

  private static void lengthOf(String file) throws IOException {
    Report.row(
        file,
        lines(EXAMPLE.resolve("src/main/java/operators/" + file + ".java")),
        lines(Path.of("bench/src/main/java/peer/operators/" + file + ".java")));
  }

  private static long lines(Path file) throws IOException {
    return Files.readAllLines(file).stream()
        .filter(line -> !line.strip().matches("|(package|import) .*|(//|/?\\*).*"))
        .count();
  }

  /** The two control planes take turns, so that a drift in the machine's speed falls on both. */
  private static void foreignSecrets(Stage quiet, Stage crowded) throws IOException {
    int count = Report.option("secrets", 5000);
    Map<String, String> data = Map.of("ballast", "x".repeat(50_000));
    crowded.post(
        count,
        n -> "/api/v1/namespaces/foreign/secrets",
        n -> Map.of("metadata", Map.of("name", "s" + n), "stringData", data));
    Report.table(
        "The Schema operator beside " + count + " foreign Secrets of 50 kB",
        "workspaces",
        "Start, s: without",
        "with",
        "Live heap, MB: without",
        "with");
    for (String scope : SCOPES) {
      Cost without = new Cost(new Samples(), new Samples());
      Cost with = new Cost(new Samples(), new Samples());
      for (int run = 0; run < Report.option("runs", 5); run++) {
        measure(quiet, scope, without);
        measure(crowded, scope, with);
      }
      Report.row(scope, without.seconds(), with.seconds(), without.heap(), with.heap());
      Targets.atMost(
          "Foreign Secrets, start time, " + scope, 1.1, with.seconds().over(without.seconds()));
      Targets.atMost("Foreign Secrets, heap, " + scope, 1.1, with.heap().over(without.heap()));
    }
  }

  /** The time is from the start of the process to the Schema's status. */
  private static void measure(Stage stage, String scope, Cost cost) throws IOException {
    Path config =
        Files.writeString(
            stage.log().resolveSibling("schema.yaml"),
            "controllers: []\nworkspaces: ['" + scope + "']");
    String status = stage.admin.api().server() + SCHEMA + "/status";
    stage.admin.send(HttpMethod.PATCH, status, Admin.manifests("status: null").get(0));
    stage.awaitCalm();
    long began = System.nanoTime();
    try (Server tenure =
        java(stage, exampleClasspath(), "operators.Main", "schema", config.toString())) {
      stage.admin.waitUntil("the Schema's status", () -> has(stage, SCHEMA, "/status/user"));
      cost.seconds().add(Report.secondsSince(began));
      cost.heap().add(Stage.liveHeap(tenure));
    }
  }

  private static boolean has(Stage stage, String path, String pointer) {
    return stage
        .admin
        .find(stage.admin.api().server() + path)
        .filter(found -> !found.at(pointer).isMissingNode())
        .isPresent();
  }

  private static String exampleClasspath() throws IOException {
    return EXAMPLE + "/target/classes:" + Files.readString(EXAMPLE.resolve("target/classpath"));
  }

  private static Server java(Stage stage, String classpath, String... main) {
    List<String> jvm =
        List.of(
            "env",
            "KUBECONFIG=" + stage.kubeconfig(),
            "java",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            classpath);
    return Server.start(Stream.concat(jvm.stream(), Stream.of(main)).toList(), stage.log());
  }

  private static void build(String... arguments) {
    List<String> command =
        Stream.concat(Stream.of("mvn", "-B", "-q"), Stream.of(arguments)).toList();
    try (Server maven = Server.start(command, Path.of("target/operators-build.log"))) {
      maven.endsWithin(Duration.ofMinutes(10));
      maven.requireSuccess();
    }
  }
}
