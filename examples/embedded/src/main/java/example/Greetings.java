package example;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.smallrye.mutiny.Uni;
import runtime.Outcome;
import runtime.Request;
import verticles.Tenure;

/** Answers each ConfigMap that is labelled {@code greet} with one that holds a greeting. */
final class Greetings {
  private Greetings() {}

  static void register(Tenure tenure) {
    tenure
        .controller("greetings", ConfigMap.class)
        .export("greetings")
        .only(map -> map.getMetadata().getLabels().containsKey("greet"))
        .owns(ConfigMap.class)
        .reconcile(Greetings::greet);
  }

  private static Uni<Outcome> greet(ConfigMap map, Request request) {
    String name = map.getData().get("name");
    if (name == null) {
      return Uni.createFrom().item(new Outcome.Rejected("NoName", "set data.name"));
    }
    ConfigMap greeting =
        new ConfigMapBuilder()
            .withNewMetadata()
            .withName(request.key().name() + "-greeting")
            .endMetadata()
            .addToData("text", "Hello, " + name + " in " + request.workspace().path())
            .build();
    return request.own(greeting).replaceWith(Outcome.DONE);
  }
}
