package app;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import runtime.Outcome;
import settings.Settings;
import verticles.Tenure;

/** Runs the config that it is given, and copies each ConfigMap named "a". */
public final class App {
  private App() {}

  public static void main(String[] arguments) {
    if (arguments.length > 1) {
      try (KubernetesClient own = new KubernetesClientBuilder().build()) {
        System.out.println(
            "its own client sees " + own.namespaces().withName("default").get().getKind());
      }
    }
    Vertx vertx = Vertx.vertx();
    Tenure tenure = new Tenure(vertx, Settings.load(Path.of(arguments[0])));
    tenure
        .controller("copies", ConfigMap.class)
        .export("copies")
        .only(map -> map.getMetadata().getName().equals("a"))
        .reconcile(
            (map, request) ->
                request
                    .own(
                        new ConfigMapBuilder()
                            .withNewMetadata()
                            .withName("copy")
                            .endMetadata()
                            .withData(map.getData())
                            .build())
                    .replaceWith(Outcome.DONE));
    vertx
        .deployVerticle(tenure)
        .onFailure(
            failure -> {
              System.out.println(failure.getMessage());
              vertx.close();
            });
  }
}
