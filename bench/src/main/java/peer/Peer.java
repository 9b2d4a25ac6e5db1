package peer;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.reconciler.Cleaner;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.DeleteControl;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Tenure's main job on the Java Operator SDK. Arguments: {@code plain}, {@code finalizer}, or
 * {@code wait URL [THREADS]}. The system property {@code kubeconfig} names the server.
 */
public final class Peer {
  private Peer() {}

  public static void main(String[] arguments) throws InterruptedException {
    Operator operator =
        new Operator(
            options -> {
              // Server-side apply is the SDK's default, and costs the server more than its patches.
              options
                  .withUseSSAToPatchPrimaryResource(false)
                  .checkingCRDAndValidateLocalModel(false);
              if (arguments.length > 2) {
                options.withConcurrentReconciliationThreads(Integer.parseInt(arguments[2]));
              }
              options.withKubernetesClient(
                  new KubernetesClientBuilder()
                      .withConfig(
                          new ConfigBuilder()
                              .withMaxConcurrentRequests(8192)
                              .withMaxConcurrentRequestsPerHost(8192)
                              .build())
                      .build());
            });
    operator.register(
        switch (arguments[0]) {
          case "plain" -> new Plain();
          case "finalizer" -> new WithFinalizer();
          default -> new Waiting(URI.create(arguments[1]));
        });
    operator.start();
    new CountDownLatch(1).await();
  }

  /** Counts blocks out, and keeps no durable record. */
  @ControllerConfiguration
  public static class Plain implements Reconciler<SubnetLease> {
    private final AtomicInteger next = new AtomicInteger();

    @Override
    public UpdateControl<SubnetLease> reconcile(SubnetLease lease, Context<SubnetLease> context) {
      if (lease.getStatus() != null) {
        return UpdateControl.noUpdate();
      }
      int block = next.getAndIncrement();
      String network = "10." + (block >> 8) + "." + (block & 255);
      String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
      long generation = lease.getMetadata().getGeneration();
      String key =
          "root:"
              + lease.getMetadata().getNamespace()
              + "/"
              + lease.getSpec().clusterRef().get("name")
              + "/"
              + lease.getSpec().purpose();
      Condition ready =
          new Condition(
              now,
              "the ledger holds " + network + ".0/24 for this lease",
              generation,
              "Allocated",
              "True",
              "Ready");
      lease.setStatus(
          new SubnetLease.Status(
              "Allocated",
              network + ".0/24",
              network + ".1",
              "default",
              key,
              now,
              generation,
              List.of(ready)));
      return UpdateControl.patchStatus(lease);
    }
  }

  /** The same with the finalizer that it needs to free blocks reliably. */
  @ControllerConfiguration
  public static final class WithFinalizer extends Plain implements Cleaner<SubnetLease> {
    @Override
    public DeleteControl cleanup(SubnetLease lease, Context<SubnetLease> context) {
      return DeleteControl.defaultDelete();
    }
  }

  /** Calls a slow server, blocking as the SDK's reconcilers do. */
  @ControllerConfiguration
  public static final class Waiting implements Reconciler<SubnetLease> {
    private final URI server;

    Waiting(URI server) {
      this.server = server;
    }

    @Override
    public UpdateControl<SubnetLease> reconcile(SubnetLease lease, Context<SubnetLease> context)
        throws IOException {
      ((HttpURLConnection) server.toURL().openConnection()).getInputStream().readAllBytes();
      return UpdateControl.noUpdate();
    }
  }
}
