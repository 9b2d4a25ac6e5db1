package web;

import static java.util.Objects.requireNonNull;

import alloc.LeaseKind;
import alloc.policy.PoolReport;
import bus.transport.Bus;
import bus.transport.Pools;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import metrics.Meters;
import util.Contexts;

/** The routes that name tenants: the page's files, and the JSON that it and the commands read. */
record LiveRoutes(Meters meters, Bus bus, Checks readiness, BoundedWorker worker) {
  private static final int ALLOCATOR_SECONDS = 10;

  Future<HttpAnswer> answer(String path, MultiMap query) {
    return switch (path) {
      case "/" -> file("index.html", "text/html");
      case "/page.css" -> file(path, "text/css");
      case "/icon.svg" -> file(path, "image/svg+xml");
      case "/page.js", "/dom.js", "/bus.js", "/pools.js", "/explain.js" ->
          file(path, "text/javascript");
      case "/api/overview" -> worker.answer(() -> HttpAnswer.json(Overview.of(meters, readiness)));
      case "/api/explain" -> worker.answer(() -> explain(query));
      case "/api/pools" ->
          worker.answer(
              this::pools, pools -> HttpAnswer.json(pools.stream().map(PoolUse::of).toList()));
      case "/api/maps" -> worker.answer(this::pools, pools -> HttpAnswer.json(maps(pools, query)));
      default -> Future.succeededFuture(HttpAnswer.text(404, "no such page\n"));
    };
  }

  private Future<HttpAnswer> file(String name, String type) {
    return worker.answer(
        () -> {
          try (InputStream file = LiveRoutes.class.getResourceAsStream(name.replace("/", ""))) {
            return new HttpAnswer(200, type, Buffer.buffer(requireNonNull(file).readAllBytes()));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  private HttpAnswer explain(MultiMap query) {
    String workspace = required(query, "workspace");
    String name = required(query, "name");
    List<Explanation> found = Explanation.of(meters, required(query, "kind"), workspace, name);
    return found.isEmpty()
        ? HttpAnswer.text(
            404,
            ("this replica remembers no run of %s in %s: check the workspace's path and the name;"
                    + " or another replica serves it, it is still queued, or it last ran long ago\n")
                .formatted(name, workspace))
        : HttpAnswer.json(found);
  }

  /** A parameter such as {@code subnet/default=3.17} zooms that pool into cell 17 of its cell 3. */
  private static List<PoolMap> maps(List<PoolReport> pools, MultiMap query) {
    return pools.stream()
        .map(pool -> PoolMap.of(pool, query.get(pool.kind().noun() + "/" + pool.name())))
        .toList();
  }

  private Future<List<PoolReport>> pools() {
    Future<List<PoolReport>> subnets = pools(LeaseKind.SUBNET);
    Future<List<PoolReport>> ports = pools(LeaseKind.PORT);
    return Future.all(subnets, ports)
        .map(both -> Stream.concat(subnets.result().stream(), ports.result().stream()).toList());
  }

  private Future<List<PoolReport>> pools(LeaseKind kind) {
    return Contexts.future(new Pools(bus).of(kind))
        .timeout(ALLOCATOR_SECONDS, TimeUnit.SECONDS)
        .recover(
            failure ->
                Future.failedFuture(
                    new TimeoutException(
                        "the allocator did not answer; its ledger may not be loaded yet")));
  }

  private static String required(MultiMap query, String parameter) {
    String value = query.get(parameter);
    if (value == null) {
      throw new IllegalArgumentException("the parameter " + parameter + " is missing");
    }
    return value;
  }
}
