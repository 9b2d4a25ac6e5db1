package kube;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class KcpTreeTest {
  private final KcpTree tree = new KcpTree();

  private static KcpTree.Child child(String cluster) {
    return new KcpTree.Child(cluster, true, false, Map.of(), true);
  }

  @Test
  void aPathIsProvenOnlyOnceItsChainReachesRoot() {
    assertThat(tree.put("c1", "shop", child("c2"))).isEmpty();
    assertThat(tree.pathOf("c2")).isNull();

    assertThat(tree.put("root", "acme", child("c1"))).hasSize(2);
    assertThat(tree.pathOf("c2")).isEqualTo("root:acme:shop");

    assertThat(tree.put("root", "acme", child("c3")))
        .contains(new TreeUpdate.Removed("root:acme:shop"));
    assertThat(tree.pathOf("c2")).isNull();
  }

  @Test
  void theChangesAlwaysAddUpToTheTree() {
    Random random = new Random(7);
    Map<String, TreeUpdate> seen = new HashMap<>();
    List<String> parents = List.of("root", "root.a", "root.b", "root.a.a", "root.a'");
    for (int step = 0; step < 5000; step++) {
      String parent = parents.get(random.nextInt(parents.size()));
      String name = random.nextBoolean() ? "a" : "b";
      String cluster = parent + "." + name;
      KcpTree.Child[] choices = {null, child(""), child(cluster), child(cluster + "'")};
      for (TreeUpdate change : tree.put(parent, name, choices[random.nextInt(choices.length)])) {
        if (change instanceof TreeUpdate.Node node) {
          seen.put(node.path(), node);
        } else if (change instanceof TreeUpdate.Removed removed) {
          seen.remove(removed.path());
        }
      }
      assertThat(Set.copyOf(tree.nodes())).isEqualTo(Set.copyOf(seen.values()));
    }
  }

  @Test
  void aProofOutlastsAForgedHintButNotANewClusterAtItsPath() {
    KcpPaths paths = new KcpPaths();
    paths.hint("old", "root:acme");
    paths.prove("old", "root:acme");
    paths.hint("old", "root:trusted");
    assertThat(paths.settle("old", "root:trusted")).isFalse();
    assertThat(paths.of("old")).isEqualTo(new Workspace("old", "root:acme", true));

    paths.hint("new", "root:acme");
    assertThat(paths.prove("new", "root:acme")).containsExactly("old", "new");
    assertThat(paths.of("old").verified()).isFalse();
    paths.forget("old");
    assertThat(paths.at("root:acme").id()).isEqualTo("new");
  }
}
