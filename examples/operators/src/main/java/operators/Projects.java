package operators;

import api.ResourceRecord;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.ResourceQuotaBuilder;
import io.fabric8.kubernetes.api.model.rbac.RoleBinding;
import io.fabric8.kubernetes.api.model.rbac.RoleBindingBuilder;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.smallrye.mutiny.Uni;
import java.util.List;
import runtime.Outcome;
import runtime.Request;
import verticles.Tenure;

/** A cluster-scoped kind, which makes a namespace with an owner and a quota. */
final class Projects {
  @Group("example.com")
  @Version("v1")
  record Project(ObjectMeta metadata, Spec spec, Status status) implements ResourceRecord {}

  record Spec(String owner, int pods) {}

  record Status(String namespace) {}

  static void register(Tenure tenure) {
    tenure
        .controller("projects", Project.class)
        .owns(Namespace.class)
        .owns(RoleBinding.class)
        .owns(ResourceQuota.class)
        .reconcile(Projects::reconcile);
  }

  private static Uni<Outcome> reconcile(Project project, Request request) {
    return request
        .ownAll(List.of(namespace(project), owner(project), quota(project)))
        .call(() -> request.applyStatus(new Status(project.name())))
        .replaceWith(Outcome.DONE);
  }

  private static Namespace namespace(Project project) {
    return new NamespaceBuilder().withNewMetadata().withName(project.name()).endMetadata().build();
  }

  private static RoleBinding owner(Project project) {
    return new RoleBindingBuilder()
        .withMetadata(inside(project))
        .withNewRoleRef("rbac.authorization.k8s.io", "ClusterRole", "edit")
        .addNewSubject("rbac.authorization.k8s.io", "User", project.spec().owner(), null)
        .build();
  }

  private static ResourceQuota quota(Project project) {
    return new ResourceQuotaBuilder()
        .withMetadata(inside(project))
        .withNewSpec()
        .addToHard("pods", new Quantity("" + project.spec().pods()))
        .endSpec()
        .build();
  }

  private static ObjectMeta inside(Project project) {
    return new ObjectMetaBuilder().withName("project").withNamespace(project.name()).build();
  }
}
