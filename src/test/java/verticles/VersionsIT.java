package verticles;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import plane.Server;
import support.Commands;
import testkit.KubernetesWorld;
import testkit.TenureExtension;

/** Runs an application beside other versions of the libraries. It needs the installed artifact. */
@ExtendWith(TenureExtension.class)
class VersionsIT {
  private static final Path APP = Path.of("src/it/app").toAbsolutePath();

  @ParameterizedTest
  @CsvSource({"fabric8-7, false", "vertx-5.0, false", "usual, true"})
  void itWorks(String profile, boolean modular, KubernetesWorld world) throws IOException {
    world.create("acme", ConfigMap.class, "a", "data: {k: v}");
    world.create("acme", SubnetLease.class, "a", "");

    Path log = run(world, profile, modular);

    eventually(
        () ->
            assertThat(world.find("acme", ConfigMap.class, "copy"))
                .as(() -> read(log))
                .isPresent());
    eventually(
        () ->
            assertThat(world.get("acme", SubnetLease.class, "a").status().phase())
                .isEqualTo("Allocated"));
    assertThat(read(log)).doesNotContain("ERROR", "Exception", "Error");
    assertThat(read(log).contains("its own client sees Namespace"))
        .isEqualTo(profile.equals("fabric8-7"));
  }

  @ParameterizedTest
  @CsvSource({
    "vertx-4.5, 'needs Vert.x 5.0 or later, and the application has 4.5.24'",
    "old-annotations, 'needs jackson-annotations 2.21 or later, and the application has 2.18.2'"
  })
  void deploymentFailsAndNamesTheVersions(String profile, String message, KubernetesWorld world)
      throws IOException {
    Path log = run(world, profile, false);

    eventually(() -> assertThat(read(log)).contains(message));
  }

  private static Path run(KubernetesWorld world, String profile, boolean modular)
      throws IOException {
    Path folder = world.directory();
    Path listed = folder.resolve("libraries");
    Commands.run(
        folder,
        "mvn",
        "-B",
        "-q",
        "-f",
        APP.toString(),
        "-P" + profile,
        "-Dtenure.version=" + System.getProperty("tenure.version"),
        "org.apache.maven.plugins:maven-dependency-plugin:3.9.0:build-classpath",
        "-Dmdep.outputFile=" + listed);
    String path = Files.readString(listed) + File.pathSeparator + folder.resolve("classes");
    String option = modular ? "--module-path" : "--class-path";
    Path tools = Path.of(System.getProperty("java.home"), "bin");
    List<String> compile =
        new ArrayList<>(
            List.of(
                tools.resolve("javac").toString(),
                option,
                path,
                "-d",
                folder.resolve("classes").toString(),
                APP + "/src/main/java/app/App.java"));
    Path config =
        Files.writeString(
            folder.resolve("tenure.yaml"), world.settings("controllers: [subnetlease]").toYaml());
    List<String> start =
        new ArrayList<>(
            List.of(
                "env",
                "KUBECONFIG=" + world.adminKubeconfig(),
                tools.resolve("java").toString(),
                option,
                path));
    if (modular) {
      compile.add(APP + "/src/main/module/module-info.java");
      start.add("--module");
    }
    start.addAll(List.of(modular ? "app/app.App" : "app.App", config.toString()));
    if (profile.startsWith("fabric8")) {
      start.add("own client");
    }
    Commands.run(folder, compile.toArray());
    world.closing(Server.start(start, folder.resolve("log")));
    return folder.resolve("log");
  }

  private static String read(Path log) {
    return Assertions.contentOf(log.toFile());
  }
}
