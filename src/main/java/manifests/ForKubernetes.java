package manifests;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import kube.Kind;
import settings.PathPattern;
import settings.Settings;
import tools.jackson.databind.node.ObjectNode;

/** CRDs, an account, and Roles wherever the settings let those stand in for a ClusterRole. */
record ForKubernetes(String name, Settings settings, List<Need> needs) {
  private static final List<String> LEASE_VERBS =
      List.of("create", "delete", "get", "list", "update", "watch");

  List<ObjectNode> objects(Collection<Class<? extends HasMetadata>> defined) {
    List<ObjectNode> objects = new ArrayList<>();
    // A method reference would load the generator, which roles alone do not need.
    for (Class<? extends HasMetadata> type : defined) {
      objects.add(Definitions.crd(type));
    }
    String home = settings.homeNamespace();
    // The built-in controllers need the shipped roles, which are bound to the installed account.
    boolean alone = settings.controllers().isEmpty();
    ObjectNode account = Rbac.account(home, alone ? name : Rbac.INSTALLED_ACCOUNT);
    if (alone) {
      objects.add(Rbac.object("v1", "ServiceAccount", home, name));
      ObjectNode leases = Rbac.rule("coordination.k8s.io", "leases", LEASE_VERBS);
      objects.addAll(Rbac.grant(home, name + "-replicas", List.of(leases), account));
    }

    Optional<List<String>> named = PathPattern.namespacesOf(settings.workspaces());
    List<Need> local = new ArrayList<>();
    List<Need> clusterWide = new ArrayList<>();
    for (Need need : needs) {
      boolean fits = named.isPresent() && need.kind().namespaced() && !need.everywhere();
      (fits ? local : clusterWide).add(need);
    }
    if (named.isEmpty() || settings.namespaceSelector() != null) {
      clusterWide.add(Need.stated(Kind.of(Namespace.class), "", List.of("list", "watch")));
    }
    for (String namespace : named.orElse(List.of())) {
      objects.addAll(Rbac.grant(namespace, name, Rbac.rules(local), account));
    }
    objects.addAll(Rbac.grant("", name, Rbac.rules(clusterWide), account));
    return objects;
  }
}
