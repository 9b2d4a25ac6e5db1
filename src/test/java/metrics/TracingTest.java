package metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.smallrye.mutiny.Multi;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.tracing.TracingPolicy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import kube.Key;
import metrics.tracing.Traces;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import runtime.Outcome;
import support.OnEachProvider;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.JsonNode;
import verticles.Tenure;
import web.Site;

/** Runs as OpenTelemetry's SDK records them, through Vert.x's tracer for it. */
class TracingTest {
  private final RecordedSpans exported = new RecordedSpans();
  private final Vertx vertx = exported.newVertx();

  private Tenure tenure(World world) {
    world.closing(() -> vertx.close().await());
    return new Tenure(
            vertx, world.settings("controllers: [subnetlease]\nhttp: {listen: '127.0.0.1:0'}"))
        .kubeconfig(world.adminKubeconfig());
  }

  private Site start(Tenure tenure) {
    vertx.deployVerticle(tenure).await();
    eventually(() -> assertThat(tenure.ready()).isTrue());
    return Site.of(tenure);
  }

  /** Each span of a trace, after the names of those that it descends from. */
  private List<String> lineage(String trace) {
    Map<String, SpanData> spans = new HashMap<>();
    exported.all().stream()
        .filter(span -> span.getTraceId().equals(trace))
        .forEach(span -> spans.put(span.getSpanId(), span));
    return spans.values().stream()
        .map(
            span ->
                Stream.iterate(span, Objects::nonNull, each -> spans.get(each.getParentSpanId()))
                    .map(SpanData::getName)
                    .reduce((child, parent) -> parent + " > " + child)
                    .orElseThrow())
        .toList();
  }

  private static String lastTrace(Site site, World world, String kind, String name) {
    String route = "/api/explain?kind=%s&workspace=%s&name=%s";
    JsonNode object = site.json(route.formatted(kind, world.path("acme"), name)).get(0);
    assertThat(object.path("state").asString()).isEqualTo("SETTLED");
    return object.at("/runs/0/traceId").asString();
  }

  @OnEachProvider
  void eachLeaseIsOneTraceFromItsEventThroughTheCommitToItsStatus(World world) {
    Site site = start(tenure(world));
    world.create("acme", SubnetLease.class, "first", "");
    eventually(() -> lastTrace(site, world, "subnetlease", "first"));

    List<String> names = List.of("a", "b", "c");
    names.parallelStream().forEach(name -> world.create("acme", SubnetLease.class, name, ""));

    String commit = "reconcile subnetlease > send > ledger commit";
    Set<String> traces = ConcurrentHashMap.newKeySet();
    for (String name : names) {
      eventually(
          () -> {
            String trace =
                exported.all().stream()
                    .filter(span -> name.equals(tag(span, "tenure.name")))
                    .filter(span -> world.path("acme").equals(tag(span, "tenure.path")))
                    .filter(span -> "watch of SubnetLease".equals(tag(span, "tenure.cause")))
                    .map(SpanData::getTraceId)
                    .findFirst()
                    .orElse("");
            assertThat(lineage(trace))
                .contains(
                    "reconcile subnetlease > queued",
                    commit + " > write page",
                    commit + " > wake > reconcile subnetlease > queued",
                    commit + " > wake > reconcile subnetlease > PATCH");
            assertThat(
                    site.text(
                        "/api/explain?kind=subnetlease&workspace="
                            + world.path("acme")
                            + "&name="
                            + name))
                .contains(trace);
            traces.add(trace);
          });
    }
    assertThat(traces).hasSize(3);
    assertThat(exported.all())
        .as("probes and the page make no traces")
        .filteredOn(span -> !span.getParentSpanContext().isValid())
        .allMatch(span -> span.getName().equals("reconcile subnetlease"));
  }

  @Test
  void aVertxWithoutATracerGetsNoSpans() {
    Vertx plain = Vertx.vertx();
    Context context = plain.getOrCreateContext();
    assertThat(new Traces(plain).woken(null, context, "c", Key.named("a"), "why")).isNull();
    Future.join(plain.close(), vertx.close()).await();
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void anApplicationsMessageLeadsThroughItsRunToAHostSideCommit(World world) {
    Tenure tenure = tenure(world);
    Multi<String> orders =
        Multi.createFrom()
            .emitter(out -> vertx.eventBus().<String>consumer("orders", it -> out.emit(it.body())));
    tenure
        .controller("order", ConfigMap.class)
        .export("orders")
        .only(map -> map.getMetadata().getName().equals("order"))
        .forward("an order", orders, name -> List.of(Key.of(world.workspace("acme"), name)))
        .reconcile(
            (map, request) ->
                tenure
                    .leases()
                    .subnet(request.workspace().path(), "c", UUID.randomUUID().toString())
                    .replaceWith(Outcome.DONE));
    Site site = start(tenure);
    world.create("acme", ConfigMap.class, "order", "");
    eventually(() -> lastTrace(site, world, "order", "order"));

    vertx
        .eventBus()
        .publish("orders", "order", new DeliveryOptions().setTracingPolicy(TracingPolicy.ALWAYS));

    String write = "publish > publish > wake > reconcile order > send > ledger commit > write page";
    eventually(
        () ->
            assertThat(lineage(lastTrace(site, world, "order", "order")))
                .as("the record and its seal")
                .filteredOn(write::equals)
                .hasSize(2));
  }

  private static String tag(SpanData span, String name) {
    return span.getAttributes().get(AttributeKey.stringKey(name));
  }
}
