package cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import plane.Server;
import support.OperatorProcess;
import support.OwnCluster;

/** Runs the shell blocks of the guides in their order, as a reader would. */
class GuideCommandsTest {
  private static final Pattern BLOCK = Pattern.compile("(?s)```sh\n(.*?)```");

  @Test
  void everyCommandOfTheGuidesWorks(@TempDir Path directory) throws IOException {
    String guides =
        Files.readString(Path.of("docs/start.md")) + Files.readString(Path.of("docs/tasks.md"));
    // The usual port may be taken on this machine.
    String listen = "\nhttp: {listen: '127.0.0.1:" + Server.freePort() + "'}";
    Path config = directory.resolve("tenure.yaml");
    StringBuilder output = new StringBuilder();
    Deque<Server> running = new ArrayDeque<>();
    try (OwnCluster cluster = new OwnCluster(directory)) {
      for (String block : BLOCK.matcher(guides).results().map(found -> found.group(1)).toList()) {
        String script = "cd '" + directory + "'\n" + block.replace("./tenure ", "tenure ");
        if (block.equals("./tenure run --config tenure.yaml\n")) {
          Files.writeString(config, listen, StandardOpenOption.APPEND);
          List<String> run =
              OperatorProcess.command(
                  "run", "--config=" + config, "--kubeconfig=" + cluster.kubeconfig());
          running.push(Server.start(run, directory.resolve("run.log")));
        } else {
          output.append(cluster.sh(script));
        }
      }
    } finally {
      running.forEach(Server::close);
    }

    assertThat(output).contains("10.100.0.0/24").containsPattern("10.20.7.0/24 .*root:acme:shop");
    assertThat(directory.resolve("objects.yaml")).content().contains("acme--shop");
  }
}
