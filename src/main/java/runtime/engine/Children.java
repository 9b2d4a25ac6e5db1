package runtime.engine;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import kube.Key;
import kube.Kind;
import kube.client.ObjectVersion;
import org.jspecify.annotations.Nullable;
import runtime.engine.patch.Desired;
import runtime.engine.patch.Owners;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.Unis;

/** A run's calls on the reconciled object's children as a set, and those that it only creates. */
final class Children {
  private static final int LONGEST_PREFIX = 58;

  /** Without vowels, as in the names that the server generates, so that none spells a word. */
  private static final String LETTERS = "bcdfghjklmnpqrstvwxz2456789";

  private record Child(Source source, Key key) {}

  private final RunAccess access;
  private final ObjectReader reader;
  private final ObjectWriter writer;

  Children(RunAccess access, ObjectReader reader, ObjectWriter writer) {
    this.access = access;
    this.reader = reader;
    this.writer = writer;
  }

  /** Makes the reconciled object the controller of a child that is about to be written. */
  static void claim(RunAccess access, Kind<?> kind, Key key, ObjectNode child) {
    String namespace = access.run.key().namespace();
    Source source = access.sources.find(kind);
    if (!namespace.isEmpty() && !namespace.equals(key.namespace())) {
      throw new IllegalArgumentException(
          "the child " + key.name() + " is outside its owner's namespace, and would be collected");
    } else if (source != null
        && source.isOwned()
        && !source.selection().labels().matchesLabels(child)) {
      throw new IllegalArgumentException(
          "the child %s lacks the labels of its kind's watch, %s"
              .formatted(key.name(), source.selection().labels()));
    }
    Owners.setController(child, access.controller.kind, access.self());
  }

  Uni<List<ObjectVersion>> list(Kind<?> kind) {
    Source source = owned(kind);
    source.requireReadable(access.sources.searchedFrom(access.workspace.id()));
    return reader.children(source).chain(found -> access.run.reads().load(source, found));
  }

  /**
   * The name is generated here, so that the cache can show the child before the watch does. A run
   * that followed at once would otherwise create a second one.
   */
  Uni<ObjectVersion> create(HasMetadata child) {
    Kind<?> kind = RunAccess.kindOf(child);
    ObjectMeta metadata = requireNonNullElse(child.getMetadata(), new ObjectMeta());
    String prefix = metadata.getName() == null ? metadata.getGenerateName() : null;
    Key key =
        prefix == null
            ? access.toWrite(kind, child)
            : access.toWrite(kind, metadata.getNamespace(), nameAfter(prefix));
    ObjectNode body = Desired.bodyOf(kind, key.name(), Json.tree(child));
    if (prefix != null) {
      body.withObjectProperty("metadata").put("generateName", prefix);
    }
    claim(access, kind, key, body);
    return writer.post(kind, key, body);
  }

  /** Owns the children, and deletes the others of one kind or, given null, of every owned kind. */
  <R extends HasMetadata> Uni<List<R>> ownAll(
      @Nullable Kind<?> only, Collection<? extends R> children) {
    List<Source> pruned =
        only == null
            ? access.sources.all().stream().filter(Source::isOwned).toList()
            : List.of(owned(only));
    Set<Child> wanted = new HashSet<>();
    for (R child : children) {
      Kind<?> kind = RunAccess.kindOf(child);
      Key key = access.toWrite(kind, child);
      if (!wanted.add(new Child(owned(kind), key))) {
        throw new IllegalArgumentException(
            "the children have " + kind.name() + " " + key.name() + " twice");
      }
    }
    List<R> written = new ArrayList<>();
    return Unis.each(
            List.copyOf(children),
            child -> own(child, ObjectApply.Relation.CHILD).invoke(written::add))
        .call(() -> Unis.each(pruned, source -> prune(source, wanted)))
        .replaceWith(written);
  }

  <R extends HasMetadata> Uni<R> own(R object, ObjectApply.Relation relation) {
    return access
        .guarded(() -> new ObjectApply(access, reader, writer, object, relation).send())
        .map(stored -> stored.as(RunAccess.kindOf(object).type()));
  }

  private Uni<?> prune(Source source, Set<Child> wanted) {
    return reader
        .children(source)
        .call(
            all ->
                Unis.each(
                    all,
                    child ->
                        Unis.when(
                            !child.deleting() && !wanted.contains(new Child(source, child.key())),
                            () -> writer.delete(source.kind(), child.key(), child.uid()))));
  }

  private Source owned(Kind<?> kind) {
    Source source = access.sources.find(kind);
    if (source == null || !source.isOwned()) {
      throw new IllegalArgumentException(
          "controller %s needs owns(%s.class)"
              .formatted(access.controller.name, kind.type().getSimpleName()));
    }
    return source;
  }

  private static String nameAfter(String prefix) {
    StringBuilder name =
        new StringBuilder(prefix.substring(0, Math.min(prefix.length(), LONGEST_PREFIX)));
    ThreadLocalRandom.current()
        .ints(5, 0, LETTERS.length())
        .forEach(n -> name.append(LETTERS.charAt(n)));
    return name.toString();
  }
}
