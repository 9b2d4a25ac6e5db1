package controllers.childapplication;

import api.ChildApplication;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import kube.Key;
import kube.workspaces.TreeUpdate;
import kube.workspaces.TreeUpdate.Node;
import org.jspecify.annotations.Nullable;
import util.Contexts;

/** The verified workspaces, by path and by application label. */
final class Tree {
  private static final Comparator<Node> PREFERRED =
      Comparator.comparing(Node::deleting).thenComparing(Node::path);

  private final Map<String, Node> byPath = new HashMap<>();
  private final Map<Topic.Label, NavigableSet<Node>> byLabel = new HashMap<>();
  private final Promise<Void> listed = Promise.promise();
  private final Interests interests;

  Tree(Interests interests) {
    this.interests = interests;
  }

  /** Completes once the provider has sent all that it can see. */
  Uni<Void> listed() {
    return Contexts.uni(listed::future);
  }

  /** Takes changes, and returns the applications that they concern. */
  List<Key> apply(List<TreeUpdate> updates) {
    List<Key> woken = new ArrayList<>();
    for (TreeUpdate update : updates) {
      if (update instanceof Node node) {
        replace(node.path(), node, woken);
      } else if (update instanceof TreeUpdate.Removed removed) {
        replace(removed.path(), null, woken);
      } else {
        listed.tryComplete();
      }
    }
    return woken;
  }

  /** The workspace at a path. Like {@link #resolve}, it adds what it looked at to {@code read}. */
  @Nullable Node at(String path, List<Topic> read) {
    read.add(new Topic.Place(path));
    return byPath.get(path);
  }

  /** The workspace at the wanted path, or else the preferred sibling with the app's label. */
  @Nullable Node resolve(String wanted, String app, List<Topic> read) {
    Node exact = at(wanted, read);
    if (exact != null) {
      return exact;
    }
    Topic.Label label = new Topic.Label(parentOf(wanted), app);
    read.add(label);
    NavigableSet<Node> labelled = byLabel.get(label);
    return labelled == null ? null : labelled.first();
  }

  private void replace(String path, @Nullable Node after, List<Key> woken) {
    Node before = after == null ? byPath.remove(path) : byPath.put(path, after);
    if (before != null && after != null && looksTheSame(before, after)) {
      return;
    }
    Topic.Label left = labelOf(before);
    if (left != null) {
      byLabel.computeIfPresent(
          left, (same, nodes) -> nodes.remove(before) && nodes.isEmpty() ? null : nodes);
      woken.addAll(interests.in(left));
    }
    Topic.Label joined = labelOf(after);
    if (joined != null) {
      byLabel.computeIfAbsent(joined, unused -> new TreeSet<>(PREFERRED)).add(after);
      woken.addAll(interests.in(joined));
    }
    woken.addAll(interests.in(new Topic.Place(path)));
    woken.addAll(interests.in(new Topic.Cores(path)));
    woken.addAll(interests.in(new Topic.Components(path)));
  }

  private static boolean looksTheSame(Node before, Node after) {
    return before.id().equals(after.id())
        && before.ready() == after.ready()
        && before.deleting() == after.deleting()
        && Objects.equals(labelOf(before), labelOf(after));
  }

  private static Topic.@Nullable Label labelOf(@Nullable Node node) {
    String app = node == null ? null : node.labels().get(ChildApplication.WORKSPACE_LABEL);
    return node == null || app == null ? null : new Topic.Label(parentOf(node.path()), app);
  }

  private static String parentOf(String path) {
    return path.substring(0, Math.max(0, path.lastIndexOf(':')));
  }
}
