package peer.operators;

import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.ResourceQuotaBuilder;
import io.fabric8.kubernetes.api.model.rbac.RoleBinding;
import io.fabric8.kubernetes.api.model.rbac.RoleBindingBuilder;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.Workflow;
import io.javaoperatorsdk.operator.api.reconciler.dependent.Dependent;
import io.javaoperatorsdk.operator.processing.dependent.kubernetes.CRUDKubernetesDependentResource;

/** The example's Project operator. */
@Workflow(
    dependents = {
      @Dependent(type = Projects.Space.class, name = "space"),
      @Dependent(type = Projects.Owner.class, dependsOn = "space"),
      @Dependent(type = Projects.Quota.class, dependsOn = "space")
    })
final class Projects implements Reconciler<Projects.Project> {
  /** The kind. */
  @Group("example.com")
  @Version("v1")
  public static class Project extends CustomResource<Spec, Status> {}

  record Spec(String owner, int pods) {}

  record Status(String namespace) {}

  @Override
  public UpdateControl<Project> reconcile(Project project, Context<Project> context) {
    project.setStatus(new Status(project.getMetadata().getName()));
    return UpdateControl.patchStatus(project);
  }

  /** The Namespace. */
  public static class Space extends CRUDKubernetesDependentResource<Namespace, Project> {
    @Override
    protected Namespace desired(Project project, Context<Project> context) {
      return new NamespaceBuilder()
          .withNewMetadata()
          .withName(project.getMetadata().getName())
          .endMetadata()
          .build();
    }
  }

  /** The RoleBinding. */
  public static class Owner extends CRUDKubernetesDependentResource<RoleBinding, Project> {
    @Override
    protected RoleBinding desired(Project project, Context<Project> context) {
      return new RoleBindingBuilder()
          .withMetadata(inside(project))
          .withNewRoleRef("rbac.authorization.k8s.io", "ClusterRole", "edit")
          .addNewSubject("rbac.authorization.k8s.io", "User", project.getSpec().owner(), null)
          .build();
    }
  }

  /** The ResourceQuota. */
  public static class Quota extends CRUDKubernetesDependentResource<ResourceQuota, Project> {
    @Override
    protected ResourceQuota desired(Project project, Context<Project> context) {
      return new ResourceQuotaBuilder()
          .withMetadata(inside(project))
          .withNewSpec()
          .addToHard("pods", new Quantity("" + project.getSpec().pods()))
          .endSpec()
          .build();
    }
  }

  private static ObjectMeta inside(Project project) {
    return new ObjectMetaBuilder()
        .withName("project")
        .withNamespace(project.getMetadata().getName())
        .build();
  }
}
