package controllers.childapplication;

import static org.assertj.core.api.Assertions.assertThat;

import api.ChildApplication;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import kube.Key;
import kube.Workspace;
import kube.workspaces.TreeUpdate;
import kube.workspaces.TreeUpdate.Node;
import org.junit.jupiter.api.Test;

class TreeTest {
  private static final Key SHOP = Key.of("acme", "shop");

  private final Interests interests = new Interests();
  private final Tree tree = new Tree(interests);

  @Test
  void theWantedPathWinsThenALivingSiblingThenTheLowestName() {
    put("root:acme:a", "shop", true);
    assertThat(resolve()).isEqualTo("root:acme:a");
    put("root:acme:c", "shop", false);
    assertThat(resolve()).isEqualTo("root:acme:c");
    put("root:acme:b", "shop", false);
    assertThat(resolve()).isEqualTo("root:acme:b");
    put("root:acme:shop", "other", true);
    assertThat(resolve()).isEqualTo("root:acme:shop");
  }

  @Test
  void onlyAChangeToWhatAPassReadWakesIt() {
    assertThat(resolve()).isNull();
    assertThat(put("root:other:c", "shop", false)).isEmpty();
    assertThat(put("root:acme:deep:c", "shop", false)).isEmpty();
    assertThat(put("root:acme:b", "blog", false)).isEmpty();
    assertThat(resolve()).isNull();

    assertThat(put("root:acme:b", "shop", false)).containsOnly(SHOP);
    assertThat(put("root:acme:b", "shop", false)).isEmpty();
    assertThat(put("root:acme:b", "shop", true)).containsOnly(SHOP);
    assertThat(put("root:acme:b", "blog", true)).containsOnly(SHOP);
    assertThat(put("root:acme:shop", "blog", false)).containsOnly(SHOP);

    resolve();
    assertThat(put("root:acme:b", "shop", false)).as("the label is no longer read").isEmpty();
    assertThat(tree.apply(List.of(new TreeUpdate.Removed("root:acme:shop")))).containsOnly(SHOP);
    interests.forget(SHOP);
    assertThat(put("root:acme:shop", "shop", false)).isEmpty();
  }

  @Test
  void aWorkspaceThatOnlyClaimsAPathWakesNobody() {
    interests.register(SHOP, List.of(new Topic.Components("root:acme:shop:app")));

    assertThat(interests.in(new Workspace("x", "root:acme:shop:app", true), Topic.Components::new))
        .containsOnly(SHOP);
    assertThat(interests.in(new Workspace("x", "root:acme:shop:app", false), Topic.Components::new))
        .isEmpty();
  }

  private List<Key> put(String path, String label, boolean deleting) {
    Map<String, String> labels = Map.of(ChildApplication.WORKSPACE_LABEL, label);
    return tree.apply(List.of(new Node(path, path, !deleting, deleting, labels)));
  }

  private String resolve() {
    List<Topic> read = new ArrayList<>();
    Node node = tree.resolve("root:acme:shop", "shop", read);
    interests.register(SHOP, read);
    return node == null ? null : node.path();
  }
}
