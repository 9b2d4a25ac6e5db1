package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.smallrye.mutiny.Multi;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import kube.Key;
import kube.client.ApiClient;
import kube.client.Connection;
import kube.client.Keying;
import kube.client.ObjectVersion;

/**
 * The limit: a process that lists the leases, sends each the status that Tenure would, and no more.
 */
final class BareLoop {
  private static final int IN_FLIGHT = 64;

  private BareLoop() {}

  public static void main(String[] arguments) throws InterruptedException {
    Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    ApiClient api =
        new ApiClient(
            vertx,
            Connection.load(Path.of(arguments[0])),
            vertx.createSharedWorkerExecutor("w", 1),
            Duration.ofMinutes(1),
            (method, host, code) -> {});
    // On kcp, the second argument is the export's URL.
    String group = "/apis/socialweb.computer/v1alpha1";
    boolean kcp = arguments.length > 1;
    Function<Key, String> leasesOf =
        key ->
            kcp
                ? arguments[1] + "/clusters/" + key.workspace() + group
                : api.server() + group + "/namespaces/" + key.namespace();
    AtomicInteger next = new AtomicInteger();
    api.list(
            (kcp ? arguments[1] + "/clusters/*" : api.server()) + group + "/subnetleases",
            Keying.VERBATIM)
        .onItem()
        .transformToMulti(all -> Multi.createFrom().iterable(all.items()))
        .onItem()
        .transformToUni(
            lease ->
                api.send(
                    HttpMethod.PATCH,
                    leasesOf.apply(lease.key()) + "/subnetleases/" + lease.key().name() + "/status",
                    patch(lease, next.getAndIncrement())))
        .merge(IN_FLIGHT)
        .subscribe()
        .with(answer -> {}, Throwable::printStackTrace);
    new CountDownLatch(1).await();
  }

  static byte[] patch(ObjectVersion lease, int block) {
    String network = "10." + (block >> 8) + "." + (block & 255);
    String time = "2030-01-01T00:00:00Z";
    return ("{\"metadata\":{\"uid\":\""
            + lease.uid()
            + "\",\"resourceVersion\":\""
            + lease.version()
            + "\"},\"status\":{\"phase\":\"Allocated\",\"prefix\":\""
            + network
            + ".0/24\",\"gateway\":\""
            + network
            + ".1\",\"pool\":\"default\",\"holderRef\":\"root:"
            + lease.key().namespace()
            + "/web/"
            + lease.key().name()
            + "\",\"allocatedAt\":\""
            + time
            + "\",\"observedGeneration\":1,\"conditions\":[{\"type\":\"Ready\",\"status\":\"True\","
            + "\"reason\":\"Allocated\",\"message\":\"the ledger holds "
            + network
            + ".0/24 for this lease\","
            + "\"observedGeneration\":1,\"lastTransitionTime\":\""
            + time
            + "\"}]}}")
        .getBytes(UTF_8);
  }
}
