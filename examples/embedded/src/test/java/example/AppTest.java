package example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import io.fabric8.kubernetes.api.model.ConfigMap;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import testkit.TenureExtension;
import testkit.World;

/** Starts the application as its README does. */
@ExtendWith(TenureExtension.class)
class AppTest {
  @Test
  void servesItsSubnetAndRunsItsController(World world) throws Exception {
    Path log = world.directory().resolve("app.log");
    Process app = start(world.adminKubeconfig(), log);
    try {
      eventually(() -> assertThat(log).content().contains("/subnet"));
      String url = Files.readString(log).replaceAll("(?s).*Serving (\\S+).*", "$1");
      assertThat(read(url)).startsWith("10.100.").isEqualTo(read(url));

      world.create(
          "acme", ConfigMap.class, "a", "{metadata: {labels: {greet: ''}}, data: {name: a}}");
      eventually(() -> world.get("acme", ConfigMap.class, "a-greeting"));
    } finally {
      app.descendants().forEach(ProcessHandle::destroy);
      app.destroy();
      app.waitFor();
    }
    assertThat(log).content().doesNotContain("ERROR");
  }

  @Test
  void exitsWhenItCannotStart(World world) throws Exception {
    Path log = world.directory().resolve("app.log");
    Process app = start(Files.writeString(world.directory().resolve("broken"), "{{{"), log);
    world.closing(app::destroyForcibly);

    eventually(() -> assertThat(app.isAlive()).isFalse());

    assertThat(app.exitValue()).isOne();
    assertThat(log).content().contains("Cannot start: ");
  }

  private static Process start(Path kubeconfig, Path log) throws IOException {
    ProcessBuilder command = new ProcessBuilder("mvn", "-B", "-q", "exec:java", "-Dport=0");
    command.environment().put("KUBECONFIG", kubeconfig.toString());
    return command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  private static String read(String url) throws IOException {
    try (InputStream body = URI.create(url).toURL().openStream()) {
      return new String(body.readAllBytes(), UTF_8);
    }
  }
}
