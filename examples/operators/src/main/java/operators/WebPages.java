package operators;

import api.Resource;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBuilder;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import runtime.Outcome;
import runtime.Request;
import verticles.Tenure;

/** Serves a page of HTML. It states no replicas, so an autoscaler may. */
final class WebPages {
  @Group("example.com")
  @Version("v1")
  record WebPage(ObjectMeta metadata, Spec spec, Status status) implements Resource {}

  record Spec(String html, boolean exposed) {}

  record Status(String configMap, String errorMessage) {}

  static void register(Tenure tenure) {
    tenure
        .controller("webpages", WebPage.class)
        .owns(ConfigMap.class)
        .owns(Deployment.class)
        .owns(Service.class)
        .owns(Ingress.class)
        .errorStatus((page, failure) -> new Status(null, failure.getMessage()))
        .reconcile(WebPages::reconcile);
  }

  private static Uni<Outcome> reconcile(WebPage page, Request request) {
    List<HasMetadata> children = new ArrayList<>(List.of(html(page), nginx(page), service(page)));
    if (page.spec().exposed()) {
      children.add(ingress(page));
    }
    return request
        .ownAll(children)
        .call(() -> request.applyStatus(new Status(page.name(), null)))
        .replaceWith(Outcome.DONE);
  }

  private static ConfigMap html(WebPage page) {
    return new ConfigMapBuilder()
        .withMetadata(metadata(page))
        .addToData("index.html", page.spec().html())
        .build();
  }

  private static Deployment nginx(WebPage page) {
    return new DeploymentBuilder()
        .withMetadata(metadata(page))
        .withNewSpec()
        .withNewSelector()
        .withMatchLabels(labels(page))
        .endSelector()
        .withNewTemplate()
        .withNewMetadata()
        .withLabels(labels(page))
        .endMetadata()
        .withNewSpec()
        .addNewContainer()
        .withName("nginx")
        .withImage("nginx:1.27")
        .addNewVolumeMount()
        .withName("html")
        .withMountPath("/usr/share/nginx/html")
        .endVolumeMount()
        .endContainer()
        .addNewVolume()
        .withName("html")
        .withNewConfigMap()
        .withName(page.name())
        .endConfigMap()
        .endVolume()
        .endSpec()
        .endTemplate()
        .endSpec()
        .build();
  }

  private static Service service(WebPage page) {
    return new ServiceBuilder()
        .withMetadata(metadata(page))
        .withNewSpec()
        .withSelector(labels(page))
        .addNewPort()
        .withPort(80)
        .endPort()
        .endSpec()
        .build();
  }

  private static Ingress ingress(WebPage page) {
    return new IngressBuilder()
        .withMetadata(metadata(page))
        .withNewSpec()
        .withNewDefaultBackend()
        .withNewService()
        .withName(page.name())
        .withNewPort()
        .withNumber(80)
        .endPort()
        .endService()
        .endDefaultBackend()
        .endSpec()
        .build();
  }

  private static ObjectMeta metadata(WebPage page) {
    return new ObjectMetaBuilder().withName(page.name()).withLabels(labels(page)).build();
  }

  private static Map<String, String> labels(WebPage page) {
    return Map.of("example.com/page", page.name());
  }
}
