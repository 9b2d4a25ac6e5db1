package cli;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.PortLease;
import api.SubnetLease;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import support.OnEachProvider;
import testkit.World;
import verticles.Tenure;

/** {@code import}, {@code pools} and {@code who}, with nothing but a kubeconfig. */
class ImportCommandTest {
  private static final String POOLS =
      """
      controllers: [subnetlease, portlease]
      subnets: {pools: [{quota: 1, exclude: [10.100.9.0/24], coolDown: 0s}]}
      """;

  private static String tenure(int exitCode, World world, String... arguments) {
    Path config = write(world, "config.yaml", world.settings(POOLS).toYaml());
    StringWriter text = new StringWriter();
    String[] where = {"--kubeconfig=" + world.adminKubeconfig(), "--config=" + config};
    int code =
        Main.commandLine()
            .setOut(new PrintWriter(text))
            .setErr(new PrintWriter(text))
            .execute(Stream.concat(Stream.of(arguments), Stream.of(where)).toArray(String[]::new));
    assertThat(code).as(text.toString()).isEqualTo(exitCode);
    return text.toString();
  }

  private static Path write(World world, String name, String text) {
    try {
      return Files.writeString(
          world.directory().resolve(name),
          text.replace("$root", world.path("acme").replace(":acme", "")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String importing(int exitCode, World world, String text, String... options) {
    String file = write(world, "in", text).toString();
    return tenure(
        exitCode,
        world,
        Stream.concat(Stream.of("import", file), Stream.of(options)).toArray(String[]::new));
  }

  private static void shows(World world, String name, String prefix) {
    eventually(
        () -> {
          SubnetLease.Status status = world.get("acme", SubnetLease.class, name).status();
          assertThat(status.prefix()).isEqualTo(prefix);
          assertThat(status.conditions().get(0).holds()).isTrue();
        });
  }

  @OnEachProvider
  void aLeaseGetsNoEntryByShowingTheKeyOfAnotherWorkspace(World world) {
    String nodes = world.path("acme") + "/web/nodes";
    String pods = world.path("acme") + "/web/pods";
    showKey(world, "other", "older", nodes);
    showKey(world, "other", "only", pods);
    showKey(world, "acme", "own", nodes);

    String entries =
        """
        {"leases": [
          {"cluster": "%s", "block": "10.100.40.0/24"},
          {"cluster": "%s", "block": "10.100.41.0/24"}]}"""
            .formatted(nodes, pods);

    assertThat(importing(0, world, entries, "--dry-run"))
        .containsPattern("10.100.40.0/24 +default +" + world.path("acme") + " +own ")
        .containsPattern("10.100.41.0/24 +default +" + world.path("acme") + " +\\(host\\)");
  }

  @OnEachProvider
  void aKeyWithoutAWorkspaceGoesOnlyToOneTheAdministratorNames(World world) {
    String key = world.name() + "/nodes";
    showKey(world, "other", "older", key);
    world.workspace("acme");
    String entry =
        "{\"leases\": [{\"cluster\": \"%s\", \"block\": \"10.100.40.0/24\"}]}".formatted(key);
    String acme = "--trust=" + world.path("acme");
    String other = "--trust=" + world.path("other");

    assertThat(importing(1, world, entry)).contains("older in " + world.path("other"), "--trust");
    assertThat(importing(0, world, entry, "--dry-run", acme)).contains("of which 1 host-side");

    showKey(world, "acme", "own", key);
    assertThat(importing(1, world, entry, acme, other)).contains("older in", "own in");
    assertThat(importing(0, world, entry, acme)).contains("Imported 1.");
    assertThat(tenure(0, world, "who", "10.100.40.1"))
        .containsPattern(world.path("acme") + " +own ");
    assertThat(importing(0, world, entry)).contains("1 already there");
  }

  private static void showKey(World world, String workspace, String name, String key) {
    world.create(workspace, SubnetLease.class, name, "spec: {}");
    world.patchStatus(
        workspace, SubnetLease.class, name, "{phase: Allocated, holderRef: '" + key + "'}");
  }

  @OnEachProvider
  void allocationsComeInGoOutAndAreRemembered(World world) {
    String acme = world.path("acme");
    world.create(
        "acme", SubnetLease.class, "old", "spec: {clusterRef: {name: web}, purpose: nodes}");
    String holderRef = world.name() + "/nodes";
    world.patchStatus(
        "acme", SubnetLease.class, "old", "{phase: Allocated, holderRef: " + holderRef + "}");
    assertThat(
            importing(
                0,
                world,
                """
                {"version": 1, "leases": [
                  {"cluster": "%s", "block": "10.100.40.0/24", "allocatedAt": "2020-01-02T03:04:05Z"},
                  {"cluster": "$root:acme/web/pods", "block": "10.100.41.0/24"}]}"""
                    .formatted(holderRef),
                "--trust=" + acme))
        .contains("2 to import, of which 1 host-side");
    Tenure operator = world.start(POOLS);
    shows(world, "old", "10.100.40.0/24");

    String good =
        """
        workspace,name,value,purpose,parent
        $root:acme,vip,10.100.7.10,,net
        $root:acme,net,10.100.7.0/24,=cmd(),
        $root:acme,excluded,10.100.9.0/24,,
        $root:acme,ssh,20022,,
        $root:acme,,10.100.11.0/24,,
        $root:acme,,10.100.12.0/24,,
        """;
    String bad =
        """
        $root:acme,net,10.100.20.0/24
        $root:acme,overlap,10.100.7.128/25
        $root:acme,outside,192.168.0.0/24
        $root:acme,typo,10.100.300.0/24
        $root:acme,big,10.100.128.0/20
        $root:nobody,lost,10.100.21.0/24
        $root:acme,taken,10.100.41.0/25
        $root:acme,gateway,10.100.7.1,,net
        """;
    assertThat(importing(1, world, good + bad))
        .containsSubsequence(
            "row 8: row 3 has the same lease",
            "row 9: 10.100.7.128/25 overlaps 10.100.7.0/24 of row 3",
            "row 10: 192.168.0.0/24 is in no pool",
            "row 11: the value \"10.100.300.0/24\"",
            "row 12: 10.100.128.0/20 is wider",
            "row 13: there is no workspace",
            "row 14: 10.100.41.0/25 overlaps 10.100.41.0/24 of the host-side lease",
            "row 15: 10.100.7.1/32 takes the network, gateway",
            "8 of 14 rows are bad");
    assertThat(importing(0, world, good, "--dry-run"))
        .contains("6 to import, of which 2 host-side");
    assertThat(world.find("acme", SubnetLease.class, "net")).isEmpty();

    assertThat(importing(0, world, good)).contains("6 of 6", "Imported 6.");
    shows(world, "vip", "10.100.7.10/32");
    shows(world, "net", "10.100.7.0/24");
    shows(world, "excluded", "10.100.9.0/24");
    eventually(
        () ->
            assertThat(world.get("acme", PortLease.class, "ssh").status().port()).isEqualTo(20022));
    assertThat(importing(0, world, good)).contains("0 to import", "6 already there");
    String exported = tenure(0, world, "pools", "-o", "csv");
    assertThat(exported)
        .startsWith("workspace,name,value,pool,cluster,purpose,parent,since\n")
        .contains(
            acme + ",net,10.100.7.0/24,default,,'=cmd(),,", "web,nodes,,2020-01-02T03:04:05Z");
    assertThat(importing(0, world, exported)).contains("0 to import", "8 already there");

    assertThat(importing(0, world, good, "--release")).contains("Released 2.");
    world.delete("acme", SubnetLease.class, "old");
    eventually(
        () ->
            assertThat(tenure(0, world, "pools"))
                .doesNotContain("10.100.40.0/24", "10.100.11.0/24"));
    world.stop(operator);
    assertThat(tenure(0, world, "who", "10.100.40.77", "--at", "6d"))
        .containsPattern("10.100.40.0/24 +default +2020-\\S+ +20\\S+ +" + acme + " +old");
    assertThat(tenure(0, world, "who", "10.100.11.0/24"))
        .contains("(host)")
        .doesNotContain(" now ");
    assertThat(tenure(0, world, "who", "10.100.7.10")).contains(" vip ", " net ", " now ");
    assertThat(tenure(0, world, "who", "20022", "--at", "2021-01-01T00:00:00+02:00"))
        .startsWith("Nobody");
    assertThat(tenure(2, world, "who", "20022", "--at", "Tuesday")).contains("--at needs");
  }
}
