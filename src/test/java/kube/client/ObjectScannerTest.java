package kube.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static testkit.World.eventually;

import api.Cluster;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import kube.Key;
import kube.Kind;
import kube.UndecodableException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import runtime.Outcome;
import support.Logs;
import support.Mutations;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.JsonNode;
import util.Json;
import verticles.Tenure;

/** Whatever the API server accepts is read, and nothing else makes the reader hang or crash. */
class ObjectScannerTest {
  private static final String OBJECT =
      """
      {"spec":%s,"metadata":{"labels":%s,"annotations":{"a":%s,"kcp.io/cluster":"c"},
       "managedFields":[%s],"generation":7,"name":"n","resourceVersion":"12","uid":"u"},
       "status":{"prefix":"10.0.0.0/24","port":80,"more":%s}}""";

  @Test
  void noContentIsTakenForAnObjectsIdentity() {
    Mutations.seeds(300)
        .forEach(
            seed -> {
              String object = objectOf(seed);
              List<ObjectVersion> all = new ArrayList<>();
              String list = "{\"items\":[%s , %s],\"metadata\":{\"resourceVersion\":\"9\"}}";
              ObjectScanner.page(bytes(list.formatted(object, object)), Keying.VERBATIM, all::add);
              String event = "{\"object\":" + object + ",\"type\":\"ADDED\"}";
              all.add(ObjectScanner.event(bytes(event), Keying.VERBATIM).object());

              assertThat(all).hasSize(3).as("seed %d", seed).allSatisfy(ObjectScannerTest::check);
            });
  }

  @Test
  void aDamagedStreamIsAnErrorThatSaysSo() {
    List<String> samples =
        IntStream.range(0, 20)
            .mapToObj(seed -> "{\"type\":\"ADDED\",\"object\":" + objectOf(seed) + "}")
            .filter(line -> line.length() < 2000)
            .toList();
    List<String> words = List.of("\"", "\\", "{", "}", "[", "]", ",", ":", "\"metadata\":", "null");
    long refused =
        Mutations.seeds(5000)
            .mapToObj(seed -> bytes(Mutations.of(new Random(seed), samples, words)))
            .map(
                line ->
                    catchThrowable(
                        () -> ObjectScanner.event(line, Keying.VERBATIM).object().summarised()))
            .filter(Objects::nonNull)
            .peek(failure -> assertThat(failure).hasMessageContaining("not the JSON"))
            .count();

    assertThat(refused).isPositive();
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void oddObjectsInARealServerFailAloneIfAtAll(World world) {
    Set<String> ran = ConcurrentHashMap.newKeySet();
    Logs logs = world.closing(new Logs());
    Supplier<Tenure> start =
        () -> {
          Tenure tenure = world.tenure("controllers: []");
          tenure
              .controller("odd", Cluster.class)
              .reconcile(
                  (cluster, request) ->
                      Uni.createFrom().item(Outcome.DONE).invoke(() -> ran.add(cluster.name())));
          return world.start(tenure);
        };
    Tenure watching = start.get();
    world.workspace("noisy");
    String url = world.collection("noisy", Kind.of(Cluster.class));
    List<String> stored = new ArrayList<>();
    Mutations.seeds(60)
        .forEach(
            seed -> {
              OddObjects odd = new OddObjects(seed);
              String body =
                  """
                  {"apiVersion":"socialweb.computer/v1alpha1","kind":"Cluster","spec":{"account":"a","x":%s},
                   "metadata":{"name":"odd-%d-","managedFields":[{"manager":"m","operation":"Update",
                   "apiVersion":"socialweb.computer/v1alpha1","fieldsType":"FieldsV1","fieldsV1":%s}]}}"""
                      .formatted(
                          odd.object(0), seed, "{\"f:a\":".repeat(600) + "{}" + "}".repeat(600))
                      .replace("-\",", "x\",");
              if (catchThrowable(
                      () ->
                          world
                              .admin()
                              .api()
                              .send(HttpMethod.POST, url, bytes(body))
                              .await()
                              .indefinitely())
                  == null) {
                stored.add("odd-" + seed + "x");
              }
            });
    Runnable allAccountedFor =
        () ->
            eventually(
                () ->
                    assertThat(stored)
                        .hasSizeGreaterThan(30)
                        .allMatch(
                            name ->
                                ran.contains(name)
                                    || logs.warnings().stream()
                                        .anyMatch(
                                            line ->
                                                line.contains(
                                                    name + " cannot be read: it nests"))));

    allAccountedFor.run();
    assertThat(ran).hasSizeLessThan(stored.size());
    world.stop(watching);
    ran.clear();
    start.get();
    allAccountedFor.run();
    world.deleteWorkspace("noisy");
  }

  private static void check(ObjectVersion object) {
    assertThat(List.of(object.key(), object.uid(), object.version(), object.generation()))
        .containsExactly(Key.of("c", "n"), "u", "12", 7L);
    JsonNode summary = object.summarised().summary(JsonNode.class);
    assertThat(summary.at("/status/prefix").asString()).isEqualTo("10.0.0.0/24");
    assertThat(summary.at("/status/port").asInt()).isEqualTo(80);
    Throwable failure =
        catchThrowable(() -> assertThat(object.tree().at("/metadata/managedFields")).isEmpty());
    assertThat(failure == null || failure instanceof UndecodableException)
        .as("" + failure)
        .isTrue();
  }

  private static String objectOf(int seed) {
    OddObjects odd = new OddObjects(seed);
    return OBJECT.formatted(
        odd.value(0), odd.object(2), Json.tree(odd.text()), odd.object(0), odd.value(0));
  }

  private static byte[] bytes(String json) {
    return json.getBytes(UTF_8);
  }
}
