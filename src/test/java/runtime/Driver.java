package runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.PortLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import kube.ApiException;
import kube.Key;
import kube.NotKnownException;
import testkit.KubernetesWorld;
import testkit.World;
import verticles.Tenure;

/** A controller of one PortLease, whose runs do whatever the test hands it. */
final class Driver {
  private static final String MAPS =
      """
      apiVersion: apis.kcp.io/v1alpha2
      kind: APIExport
      metadata: {name: maps}
      spec:
        permissionClaims:
          - {resource: configmaps, verbs: ["*"]}
          - {resource: secrets, verbs: ["*"]}
      """;

  final Tenure tenure;
  final ControllerBuilder<PortLease> builder;
  final PortLease owner;
  final AtomicInteger runs = new AtomicInteger();
  private final World world;
  private final AtomicReference<Function<Request, Uni<?>>> next = new AtomicReference<>();
  private Controller<PortLease> controller;

  Driver(World world) {
    this(world, "");
  }

  /** On kcp, ConfigMaps and Secrets are in the export {@code maps}. */
  Driver(World world, String yaml) {
    this.world = world;
    tenure = world.tenure("controllers: []\n" + yaml);
    if (world instanceof KubernetesWorld) {
      tenure.kubeconfig(world.adminKubeconfig());
    } else {
      world.install(file(world, MAPS));
    }
    world.workspace("acme");
    owner =
        world
            .find("acme", PortLease.class, "a")
            .orElseGet(() -> world.create("acme", PortLease.class, "a", ""));
    builder = tenure.controller("driver", PortLease.class);
  }

  static Path file(World world, String text) {
    try {
      return Files.writeString(Files.createTempFile(world.directory(), "given", ".yaml"), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static ConfigMap map(String name, String... data) {
    ConfigMap map = new ConfigMapBuilder().withNewMetadata().withName(name).endMetadata().build();
    for (int n = 0; n < data.length; n += 2) {
      map.getData().put(data[n], data[n + 1]);
    }
    return map;
  }

  Driver start() {
    controller =
        builder.reconcile(
            (lease, request) -> {
              Function<Request, Uni<?>> step = lease.name().equals("a") ? next.get() : null;
              runs.incrementAndGet();
              return step == null ? Probe.DONE : step.apply(request).replaceWith(Outcome.DONE);
            });
    world.start(tenure);
    return this;
  }

  /** Makes a call in a run. What the runtime repeats by itself, as after a conflict, it repeats. */
  <V> V run(Function<Request, Uni<V>> call) {
    CompletableFuture<V> result = new CompletableFuture<>();
    next.set(
        request ->
            Uni.createFrom()
                .deferred(() -> call.apply(request))
                .onItemOrFailure()
                .invoke(
                    (item, failure) -> {
                      if (failure == null) {
                        next.set(null);
                        result.complete(item);
                      } else if (!isRepeated(failure)) {
                        next.set(null);
                        result.completeExceptionally(failure);
                      }
                    })
                .onFailure(failure -> !isRepeated(failure))
                .recoverWithNull());
    controller.enqueue(Key.of(world.workspace("acme"), "a"));
    return World.resultOf(result);
  }

  <R extends HasMetadata> Optional<R> get(Class<R> type, String name) {
    return run(request -> request.get(type, name));
  }

  <R extends HasMetadata> List<R> list(Class<R> type) {
    return run(request -> request.list(type));
  }

  private static boolean isRepeated(Throwable failure) {
    return ApiException.hasCode(failure, 409)
        || failure instanceof NotCachedException
        || failure instanceof NotKnownException;
  }

  /** Waits until runs see an object as the server has it. */
  void sees(Class<? extends HasMetadata> type, String name) {
    eventually(
        () ->
            assertThat(get(type, name).map(seen -> seen.getMetadata().getResourceVersion()))
                .contains(world.get("acme", type, name).getMetadata().getResourceVersion()));
  }
}
