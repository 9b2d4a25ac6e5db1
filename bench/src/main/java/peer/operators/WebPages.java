package peer.operators;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBuilder;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ErrorStatusUpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.Workflow;
import io.javaoperatorsdk.operator.api.reconciler.dependent.Dependent;
import io.javaoperatorsdk.operator.api.reconciler.dependent.DependentResource;
import io.javaoperatorsdk.operator.processing.dependent.kubernetes.CRUDKubernetesDependentResource;
import io.javaoperatorsdk.operator.processing.dependent.workflow.Condition;
import java.util.Map;

/** The example's WebPage operator, as a workflow of dependent resources. */
@Workflow(
    dependents = {
      @Dependent(type = WebPages.Html.class),
      @Dependent(type = WebPages.Nginx.class),
      @Dependent(type = WebPages.Web.class),
      @Dependent(type = WebPages.Route.class, reconcilePrecondition = WebPages.Exposed.class)
    })
final class WebPages implements Reconciler<WebPages.WebPage> {
  /** The kind. */
  @Group("example.com")
  @Version("v1")
  public static class WebPage extends CustomResource<Spec, Status> implements Namespaced {}

  record Spec(String html, boolean exposed) {}

  record Status(String configMap, String errorMessage) {}

  @Override
  public UpdateControl<WebPage> reconcile(WebPage page, Context<WebPage> context) {
    page.setStatus(new Status(page.getMetadata().getName(), null));
    return UpdateControl.patchStatus(page);
  }

  @Override
  public ErrorStatusUpdateControl<WebPage> updateErrorStatus(
      WebPage page, Context<WebPage> context, Exception failure) {
    page.setStatus(new Status(null, failure.getMessage()));
    return ErrorStatusUpdateControl.patchStatus(page);
  }

  /** The ConfigMap. */
  public static class Html extends CRUDKubernetesDependentResource<ConfigMap, WebPage> {
    @Override
    protected ConfigMap desired(WebPage page, Context<WebPage> context) {
      return new ConfigMapBuilder()
          .withMetadata(metadata(page))
          .addToData("index.html", page.getSpec().html())
          .build();
    }
  }

  /** The Deployment. */
  public static class Nginx extends CRUDKubernetesDependentResource<Deployment, WebPage> {
    @Override
    protected Deployment desired(WebPage page, Context<WebPage> context) {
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
          .withName(page.getMetadata().getName())
          .endConfigMap()
          .endVolume()
          .endSpec()
          .endTemplate()
          .endSpec()
          .build();
    }
  }

  /** The Service. */
  public static class Web extends CRUDKubernetesDependentResource<Service, WebPage> {
    @Override
    protected Service desired(WebPage page, Context<WebPage> context) {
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
  }

  /** The Ingress. */
  public static class Route extends CRUDKubernetesDependentResource<Ingress, WebPage> {
    @Override
    protected Ingress desired(WebPage page, Context<WebPage> context) {
      return new IngressBuilder()
          .withMetadata(metadata(page))
          .withNewSpec()
          .withNewDefaultBackend()
          .withNewService()
          .withName(page.getMetadata().getName())
          .withNewPort()
          .withNumber(80)
          .endPort()
          .endService()
          .endDefaultBackend()
          .endSpec()
          .build();
    }
  }

  /** Whether there is to be an Ingress. */
  public static class Exposed implements Condition<Ingress, WebPage> {
    @Override
    public boolean isMet(
        DependentResource<Ingress, WebPage> route, WebPage page, Context<WebPage> context) {
      return page.getSpec().exposed();
    }
  }

  private static ObjectMeta metadata(WebPage page) {
    return new ObjectMetaBuilder()
        .withName(page.getMetadata().getName())
        .withNamespace(page.getMetadata().getNamespace())
        .withLabels(labels(page))
        .build();
  }

  private static Map<String, String> labels(WebPage page) {
    return Map.of("example.com/page", page.getMetadata().getName());
  }
}
