package cli.sandbox;

import static cli.sandbox.Shell.quote;

import api.Condition;
import api.GuestIdentityGrant;
import api.OpenBaoServer;
import cli.sandbox.Examples.Example;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Consumer;
import plane.Admin;
import plane.Programs;
import settings.Address;
import settings.Settings.ProviderKind;
import tools.jackson.databind.JsonNode;
import util.Json;

/** Shows what became of the examples, and what to try next. */
final class Tour {
  private static final Duration PATIENCE = Duration.ofSeconds(90);

  /**
   * One kind's part of the table.
   *
   * @param done where its status says that it has arrived; a condition stands under its type
   * @param shown where its status has what is worth showing
   */
  private record Stop(String kind, String done, String shown) {}

  private static final List<Stop> STOPS =
      List.of(
          new Stop("SubnetLease", "/prefix", "/prefix"),
          new Stop("PortLease", "/port", "/port"),
          new Stop("Cluster", "/front/ready", "/front/address"),
          new Stop("ChildApplication", "/Ready/status", "/Ready/reason"),
          new Stop("OpenBaoServer", "/ready", "/address"),
          new Stop("GuestIdentityGrant", "/applied", "/audience"));

  private static final String ROW = "%-15s %-19s %-18s %s";

  private final Admin admin;
  private final ProviderKind provider;
  private final Examples examples;
  private final Consumer<String> out;
  private Instant deadline = Instant.now().plus(PATIENCE);

  Tour(Admin admin, ProviderKind provider, Examples examples, Consumer<String> out) {
    this.admin = admin;
    this.provider = provider;
    this.examples = examples;
    this.out = out;
  }

  void show(Path kubectl, Path kubeconfig, Path launcher, Address page) {
    out.accept("Waiting for the examples to become ready; watch them at http://" + page + "/");
    // Printed in one piece, so that no log line falls between its rows.
    StringJoiner table =
        new StringJoiner("\n", "\n", "").add(ROW.formatted("WORKSPACE", "KIND", "NAME", "RESULT"));
    for (Stop stop : STOPS) {
      for (Example example : examples.ofKind(stop.kind())) {
        admin.waitUntil(
            example.name(),
            () ->
                isDone(stop, example)
                    || failure(example).isPresent()
                    || Instant.now().isAfter(deadline));
        String result =
            isDone(stop, example)
                ? status(example).at(stop.shown()).asString()
                : failure(example).orElse("not ready; see its status");
        table.add(ROW.formatted(example.path(), stop.kind(), example.name(), result));
      }
    }
    out.accept(table.toString());
    String command = Programs.onPath("kubectl").isPresent() ? "kubectl" : quote(kubectl);
    boolean kcp = provider == ProviderKind.KCP;
    String where =
        kcp ? "--server " + examples.ofKind("SubnetLease").get(0).root() : "--all-namespaces";
    out.accept("\nTry next, in another terminal:");
    out.accept("  export KUBECONFIG=" + quote(kubeconfig));
    out.accept("  " + command + " get subnetleases,portleases " + where);
    out.accept("  " + quote(launcher) + " pools --url http://" + page);
    showTokenRecipe();
    out.accept("\nThe live page is at http://" + page + "/");
    out.accept("Ctrl-C stops everything. The next start finds it all as it was.");
  }

  private void showTokenRecipe() {
    for (Example server : examples.ofKind("OpenBaoServer")) {
      for (Example grant : examples.ofKind("GuestIdentityGrant")) {
        if (status(server).path("ready").asBoolean(false)
            && status(grant).path("applied").asBoolean(false)) {
          out.accept("\nFetch the guest's signed token:");
          TokenRecipe.lines(
                  decode(server, OpenBaoServer.class), decode(grant, GuestIdentityGrant.class))
              .forEach(line -> out.accept("  " + line));
        }
      }
    }
  }

  private boolean isDone(Stop stop, Example example) {
    JsonNode status = status(example);
    // What an earlier start left in a server's status names a process that has ended.
    boolean stale =
        status.at("/runtime/pid").isNumber()
            && ProcessHandle.of(status.at("/runtime/pid").asLong()).isEmpty();
    return !stale
        && !List.of("", "false")
            .contains(status.at(stop.done()).asString("").toLowerCase(Locale.ROOT));
  }

  /** Why the pools refuse a lease, or a Failed condition's reason. No wait would change either. */
  private Optional<String> failure(Example example) {
    JsonNode status = status(example);
    if (example.kind().endsWith("Lease")
        && status.at("/Ready/status").asString("").equals("False")) {
      // What needs a lease of its own is likely refused too.
      deadline = Collections.min(List.of(deadline, Instant.now().plusSeconds(15)));
      return Optional.of(status.at("/Ready/message").asString(""));
    }
    return Optional.of(status.path("Failed"))
        .filter(failed -> failed.path("status").asString("").equals(Condition.TRUE))
        .map(failed -> failed.path("reason").asString(""));
  }

  private JsonNode status(Example example) {
    JsonNode status = examples.read(example).path("status");
    for (JsonNode condition : status.path("conditions")) {
      status.asObject().set(condition.path("type").asString(""), condition);
    }
    return status;
  }

  private <T> T decode(Example example, Class<T> type) {
    return Json.MAPPER.treeToValue(examples.read(example), type);
  }
}
