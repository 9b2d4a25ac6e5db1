package api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;
import static testkit.World.eventually;

import io.vertx.core.http.HttpMethod;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import kube.ApiException;
import kube.Kind;
import settings.Cidr;
import support.Lenient;
import support.OnEachProvider;
import testkit.World;
import tools.jackson.databind.node.ObjectNode;

/** What the API server makes of specs under the shipped schemas. */
class ValidationTest {
  private static final String GRANT = "computeVMRef: {name: a}, entity: guest-a, api: x, actx: x";

  /** Each row is a spec, and a part of its refusal unless it is accepted. */
  private static final Map<Class<? extends Resource>, String> SPECS =
      Map.of(
          SubnetLease.class,
          """
          prefix: '', pool: '', purpose: '', prefixLength: 0 |
          prefix: "\\u300010.100.7.9/24\\n", prefixLength: 24, pool: ' default ', purpose: ' A b ' |
          prefix: 10.100.7.9/32 |
          prefix: 'FD00::1/128', prefixLength: 128 |
          prefix: banana | spec.prefix: Invalid value
          prefix: 10.100.7.0 |
          prefix: 10.100.256.0/24 | or a CIDR block such as 10.100.7.0/24
          prefix: 10.100.7.0/33 | or a CIDR block such as 10.100.7.0/24
          prefix: 10.100.7.0/24, prefixLength: 28 | prefixLength contradicts prefix
          prefixLength: 129 | spec.prefixLength
          pool: Default | spec.pool
          purpose: a/b | spec.purpose
          purpose: $254 | spec.purpose
          clusterRef: {name: a/b} | spec.clusterRef.name
          """,
          PortLease.class,
          """
          port: 0 |
          port: 65535 |
          port: 65536 | spec.port
          port: -1 | spec.port
          """,
          ChildApplication.class,
          """
          networkRef: {name: net}, app: a, placement: 'root:a:b' |
          networkRef: {name: net}, app: a, placement: '' |
          networkRef: {name: net}, app: A | spec.app
          networkRef: {name: net}, app: a, placement: 'root::b' | spec.placement
          networkRef: {name: ''}, app: a | spec.networkRef.name
          app: a | spec.networkRef: Required
          """,
          HostProcess.class,
          """
          exec: /x, restartPolicy: '', placement: '', workDir: '', stop: {signal: '', graceSeconds: 0} |
          exec: /x, asset: {name: ''}, after: [], slice: '', fdStore: 0, privateHostname: false |
          exec: /x, output: {capBytes: 0, stdout: a.log}, limits: {memoryMax: '0'}, stop: {signal: INT} |
          exec: x | spec.exec
          argv: [a] | spec.exec: Required
          exec: /x, restartPolicy: always | supported values: "", "Never", "OnFailure", "Always"
          exec: /x, slice: a | is not supported
          exec: /x, asset: {sha256: a} | is not supported
          exec: /x, limits: {cpuWeight: 1} | is not supported
          exec: /x, limits: {memoryMax: 2GiB} | spec.limits.memoryMax
          exec: /x, output: {capBytes: 4095} | must be at least 4096
          exec: /x, output: {stdout: ../x} | spec.output.stdout
          exec: /x, env: [{name: A=B}] | spec.env[0].name
          """,
          OpenBaoServer.class,
          """
          restartPolicy: ' Always ', tidy: {interval: ' 1H 30 m'}, log: '', plugins: [], init: {} |
          init: {shares: 3, threshold: 2}, clients: [{name: ' /a/ ', kvMount: '', tokenTTL: '90'}] |
          declared: {secretMounts: [{path: a/, type: 'kv-v2 ', maxLeaseTTL: 1.5h}], pkiTidy: [{}]} |
          init: {shares: 3} | threshold must be at most shares
          init: {threshold: 2} | threshold must be at most shares
          plugins: [{name: p}] | is not supported
          tidy: {interval: soon} | spec.tidy.interval
          log: here | spec.log
          declared: {secretMounts: [{path: a, type: database}]} | secretMounts[0].type
          declared: {policies: [{name: a, rules: [{path: x, capabilities: [write]}]}]} | capabilities[0]
          declared: {identityOIDC: {}} | identityOIDC.key: Required
          """,
          GuestIdentityGrant.class,
          """
          $grant, entity: ' guest-a ', scopes: [a/b], claims: [{name: subject}] |
          $grant, entity: guest-b | entity must be guest-
          $grant, scopes: ['two words'] | spec.scopes[0]
          $grant, claims: [{name: sub}] | reserved
          $grant, claims: [{name: a, value: '{{x'}] | doubled brace
          api: x | spec.actx: Required
          """);

  @OnEachProvider
  void aDryRunNamesWhatIsWrongAndPassesEverySpellingThatWorks(World world) {
    // The stand-in may still be putting back what an earlier test relaxed.
    eventually(
        () ->
            assertSoftly(
                all ->
                    SPECS.forEach(
                        (type, table) -> {
                          for (String row : table.lines().toList()) {
                            String[] cells = row.split(" \\| ?", -1);
                            String refusal = dryRun(world, type, "a", spec(world, cells[0]));
                            all.assertThat(refusal).as(row).contains(cells[1]);
                            all.assertThat(refusal.isEmpty())
                                .as(refusal)
                                .isEqualTo(cells[1].isEmpty());
                          }
                        })));
    assertThat(dryRun(world, HostProcess.class, "a", world.yaml(""))).contains("spec is required");
    assertThat(dryRun(world, OpenBaoServer.class, "a.b", world.yaml(""))).contains("DNS label");
  }

  @OnEachProvider
  void theServerTakesEveryPrefixThatTenureReads(World world) {
    List<String> parts =
        List.of(
            "0", "00", "fD", "FFFF", "ffff", "1.2.3.4", "::", "::", ":", "0:0:0:0:0:", "01.2.3.4");
    List<String> lengths = List.of("0", "00", "024", "8", "32", "104", "128");
    Random random = new Random(18);
    for (int read = 0; read < 60; ) {
      String prefix =
          random
                  .ints(1 + random.nextInt(5), 0, parts.size())
                  .mapToObj(parts::get)
                  .collect(Collectors.joining())
              + "/"
              + lengths.get(random.nextInt(lengths.size()));
      if (Cidr.read(prefix).isPresent()) {
        read++;
        assertThat(dryRun(world, SubnetLease.class, "a", spec(world, "prefix: '" + prefix + "'")))
            .as(prefix)
            .isEmpty();
      }
    }
  }

  /** The long texts are past what the server will spend on one CEL rule. */
  @OnEachProvider
  void anInvalidObjectOfTheFirstReleaseStillGetsItsStatusAndCanGo(World world) {
    String huge = "x".repeat(600_000);
    Map<Class<? extends Resource>, String> old = new LinkedHashMap<>();
    old.put(SubnetLease.class, "prefix: " + huge + ", purpose: a/b, prefixLength: 999");
    old.put(PortLease.class, "port: 70000");
    old.put(ChildApplication.class, "app: A");
    old.put(HostProcess.class, "slice: a, restartPolicy: often, env: [{value: a}]");
    old.put(OpenBaoServer.class, "init: {shares: 3}, declared: {secretMounts: [{type: x}]}");
    old.put(GuestIdentityGrant.class, "claims: [{name: sub, value: " + huge + "}, {}]");
    old.forEach(
        (type, fields) -> {
          Lenient released = Lenient.schema(world, "acme", type);
          String kept = "metadata: {finalizers: [example.com/hold]}\n";
          world.create("acme", type, "a.b", kept + "spec: {" + fields + "}");
          world.create("acme", type, "bare", kept);
          released.upgrade();

          for (String name : List.of("a.b", "bare")) {
            assertThat(world.patchStatus("acme", type, name, "observedGeneration: 1").has("status"))
                .isTrue();
            world.patch("acme", type, name, "metadata: {labels: {a: b}}");
            world.delete("acme", type, name);
            world.patch("acme", type, name, "metadata: {finalizers: null}");
            eventually(() -> assertThat(world.find("acme", type, name)).isEmpty());
          }
        });
  }

  private static ObjectNode spec(World world, String fields) {
    return world.yaml(
        "spec: {" + fields.replace("$grant", GRANT).replace("$254", "x".repeat(254)) + "}");
  }

  /** The server's refusal, or empty. */
  private static String dryRun(
      World world, Class<? extends Resource> type, String name, ObjectNode object) {
    Kind<?> kind = Kind.of(type);
    world.workspace("acme");
    object.put("apiVersion", kind.apiVersion()).put("kind", kind.name());
    object.putObject("metadata").put("name", name);
    try {
      world.admin().send(HttpMethod.POST, world.collection("acme", kind) + "?dryRun=All", object);
      return "";
    } catch (ApiException e) {
      assertThat(e.code()).as(e.getMessage()).isEqualTo(422);
      return e.getMessage();
    }
  }
}
