package controllers.hostprocess;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.Condition;
import api.HostProcess;
import host.process.RecordedProcesses;
import host.process.Script;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import testkit.World;

/** A world with the test program in it, and shorthand for HostProcesses in its {@code acme}. */
final class Stage {
  static final String NO_RULES = "controllers: [hostprocess]";

  final Script script;
  private final World world;
  private final Path state;

  Stage(World world) throws IOException {
    this.world = world;
    script = new Script(world.directory());
    state = world.settings(NO_RULES).stateDirectory();
    world.closing(() -> RecordedProcesses.stopAll(state, Duration.ZERO));
  }

  /** A config that lets {@code acme} run the program in any mode, this many at a time. */
  String allowing(int maxProcesses) {
    return NO_RULES
        + """

        hostProcess:
          allow:
            - workspaces: ["$root:acme"]
              exec: %s
              argv: ["[a-z]+", "[a-z0-9]+"]
              env: [GREETING, JAVA, CLASSES]
              maxProcesses: %d
        """
            .formatted(script.path(), maxProcesses);
  }

  /** The YAML of a spec that runs the program. Further fields follow as {@code a: b, c: d}. */
  String spec(String mode, String tag, String more) {
    return "spec: {exec: %s, argv: [%s, %s], %s}".formatted(script.path(), mode, tag, more);
  }

  /** Creates an object whose tag is its name. */
  HostProcess create(String name, String mode, String more) {
    return world.create("acme", HostProcess.class, name, spec(mode, name, more));
  }

  /** Sends a merge patch, and waits until the status describes the result. */
  HostProcess.Status edit(String name, String yaml) {
    long generation =
        world.patch("acme", HostProcess.class, name, yaml).at("/metadata/generation").asLong();
    eventually(() -> assertThat(status(name).observedGeneration()).isEqualTo(generation));
    return status(name);
  }

  void delete(String name) {
    world.delete("acme", HostProcess.class, name);
  }

  HostProcess.Status status(String name) {
    return world.get("acme", HostProcess.class, name).status();
  }

  /** Waits for a phase and the reason of Ready, written {@code Phase} or {@code Phase/Reason}. */
  HostProcess.Status await(String name, String expected) {
    return await("acme", name, expected);
  }

  HostProcess.Status await(String workspace, String name, String expected) {
    AtomicReference<HostProcess.Status> seen = new AtomicReference<>();
    eventually(
        () -> {
          HostProcess.Status status = world.get(workspace, HostProcess.class, name).status();
          Condition ready = Condition.find(status.conditions(), Condition.READY).orElseThrow();
          assertThat(status.phase() + "/" + ready.reason())
              .as("%s: %s", name, status.message())
              .isEqualTo(expected.contains("/") ? expected : expected + "/" + expected);
          assertThat(ready.holds()).isEqualTo(expected.equals("Running"));
          seen.set(status);
        });
    return seen.get();
  }

  Path directory(HostProcess object) {
    return state.resolve("hostprocess").resolve(object.uid());
  }
}
