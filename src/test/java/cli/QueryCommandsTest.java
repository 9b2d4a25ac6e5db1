package cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.LoggingEvent;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.slf4j.event.KeyValuePair;
import support.OnEachProvider;
import testkit.TenureTest;
import testkit.World;
import tools.jackson.databind.JsonNode;
import util.Json;
import verticles.Tenure;
import web.Site;

/** {@code pools}, {@code explain} and the log, all of which show what tenants wrote. */
class QueryCommandsTest {
  private static final String ESCAPES = "a\u001b[2J\u009b\u202eb";
  private static final String SPELLED = "a\\u001b[2J\\u009b\\u202eb";

  private static String tenure(int exitCode, Site site, String... arguments) {
    StringWriter text = new StringWriter();
    int code =
        Main.commandLine()
            .setOut(new PrintWriter(text))
            .setErr(new PrintWriter(text))
            .execute(
                Stream.concat(Stream.of(arguments), Stream.of("--url", site.url()))
                    .toArray(String[]::new));
    assertThat(code).as(text.toString()).isEqualTo(exitCode);
    return text.toString();
  }

  @OnEachProvider
  void poolsListsHoldersAndExplainSaysWhyALeaseWaits(World world) {
    Tenure tenure = world.start("controllers: [subnetlease]\nhttp: {listen: '127.0.0.1:0'}");
    Site site = Site.of(tenure);
    String acme = world.path("acme");
    world.create("acme", SubnetLease.class, "db", "spec: {purpose: \"a\\u202eb\"}");
    eventually(
        () -> assertThat(tenure(0, site, "pools")).contains("10.100.0.0/24", acme, "a\\u202eb"));
    assertThat(tenure(0, site, "pools"))
        .containsPattern("subnet +default +10.100.0.0/16 +256 +1 +0 +0 +255 +0");
    JsonNode pools = Json.MAPPER.readTree(tenure(0, site, "pools", "-o", "json"));
    assertThat(pools.at("/0/holders/0/purpose").asString()).isEqualTo("a\u202eb");

    world.create("acme", SubnetLease.class, "late", "spec: {prefix: 10.100.0.0/24}");
    eventually(
        () ->
            assertThat(tenure(0, site, "explain", "subnetleases", acme, "late"))
                .contains(
                    "SubnetLease late in " + acme + " is waiting: ",
                    "Next run: ",
                    "In the way: 10.100.0.0/24 of the lease db in " + acme,
                    "watch of SubnetLease"));

    world.delete("acme", SubnetLease.class, "late");
    eventually(
        () -> {
          JsonNode late =
              Json.MAPPER.readTree(
                  tenure(0, site, "explain", "SubnetLease", acme, "late", "-o", "json"));
          assertThat(late.at("/0/runs/0/result").asString()).isEqualTo("GONE");
        });
    assertThat(tenure(0, site, "explain", "subnetlease", acme, "late")).contains(" is gone\n");
    assertThat(site.json("/api/overview").at("/troubles/rows")).isEmpty();
    assertThat(tenure(1, site, "explain", "subnetlease", acme, "x&y")).contains("no run of x&y");
    assertThat(tenure(2, site, "explain", "pod", acme, "db")).contains("SubnetLease");

    world.stop(tenure);
    assertThat(tenure(1, site, "pools")).contains("no operator answers at " + site.url());
  }

  @TenureTest
  void poolsCountsTheLeasesThatWaitOnEveryReplica(World world) {
    String config =
        "controllers: [subnetlease]\nhttp: {listen: '127.0.0.1:0'}\nworkspaces: ['$root:%s']";
    world.create("a", SubnetLease.class, "holder", "");
    world.workspace("b");
    Site first = Site.of(world.start(config.formatted("a")));
    eventually(() -> assertThat(tenure(0, first, "pools")).contains("10.100.0.0/24"));
    Site second = Site.of(world.start(config.formatted("b")));

    world.create("a", SubnetLease.class, "late", "spec: {prefix: 10.100.0.0/24}");
    world.create("b", SubnetLease.class, "late", "spec: {prefix: 10.100.0.0/24}");

    for (Site site : List.of(first, second)) {
      eventually(() -> assertThat(tenure(0, site, "pools")).containsPattern(" 255 +2\n"));
    }
  }

  @Test
  void aLogEntryIsOneLineOfTextInEitherFormat() {
    LoggingEvent event = new LoggingEvent();
    event.setLevel(Level.WARN);
    event.setMessage("failed:\n" + ESCAPES);
    event.addKeyValuePair(new KeyValuePair("workspace", "root:acme"));

    assertThat(new String(new LogEncoder(Format.TEXT).encode(event), UTF_8))
        .endsWith(" WARN failed:\\u000a" + SPELLED + " workspace=\"root:acme\"\n");
    String json = new String(new LogEncoder(Format.JSON).encode(event), UTF_8);
    assertThat(json).matches("[ -~]+\n");
    assertThat(Json.MAPPER.readTree(json).path("message").asString()).endsWith(ESCAPES);
    assertThat(Json.MAPPER.readTree(json).path("workspace").asString()).isEqualTo("root:acme");
  }
}
