package runtime.engine.patch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import plane.Admin;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

class TypedEditTest {
  private record Item(String name, String key, Integer size) {}

  private record Spec(
      String secret, int count, List<Item> items, Set<Item> bag, Set<String> tags) {}

  private record Thing(ObjectMeta metadata, Spec spec, Map<String, String> status) {}

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{secret: a, new: x} | {secret: b} | {secret: b}",
        "{secret: a, new: x} | {} | {secret: null}",
        "{secret: a, new: x} | {secret: a} | {}",
        "{tags: [z, y, a]} | {tags: [z]} | {tags: [z]}",
        "{items: [{name: a, new: 1}, {name: b, new: 2}]} | {items: [{name: c}, {name: b, size: 1}]} | {items: [{name: c}, {name: b, new: 2, size: 1}]}",
        "{items: [{key: a, new: 1}, {key: b, new: 2}]} | {items: [{key: b}]} | {items: [{key: b, new: 2}]}",
        "{items: [{key: a, new: 1}, {key: b, new: 2}]} | {items: [{key: a, size: 1}, {key: b}]} | {items: [{key: a, new: 1, size: 1}, {key: b, new: 2}]}",
        "{items: [{key: a, new: 1}]} | {items: [{key: z}, {key: a}]} | {items: [{key: z}, {key: a, new: 1}]}",
        "{items: [{key: a}]} | {items: [{key: b}, {key: c}]} | {items: [{key: b}, {key: c}]}",
        "{bag: [{key: z, new: 1}, {key: a, new: 2}, {key: m, new: 3}]} | {bag: [{key: z}]} | {bag: [{key: z, new: 1}]}"
      })
  void onlyWhatWasEditedChanges(String stored, String edited, String patch) {
    assertThat(patch("spec: " + stored, "spec: " + edited).withObjectProperty("spec"))
        .isEqualTo(yaml(patch));
  }

  @Test
  void anEditThatCannotBeTracedIsRefused() {
    assertThatThrownBy(
            () ->
                patch(
                    "spec: {items: [{key: a, new: 1}]}",
                    "spec: {items: [{key: a, size: 1}, {key: b}]}"))
        .hasMessageContaining("spec.items could lose fields");
  }

  @Test
  void editsOfMetadataAndStatusCountButAMissingStatusIsNone() {
    String stored = "{metadata: {generation: 3, labels: {a: b}}, status: {phase: old}}";
    assertThat((Object) patch(stored, "metadata: {finalizers: [x]}"))
        .isEqualTo(yaml("metadata: {finalizers: [x], labels: null}"));
    assertThat((Object) patch(stored, stored.replace("old", "new")))
        .isEqualTo(yaml("status: {phase: new}"));
  }

  private static ObjectNode patch(String stored, String edited) {
    return TypedEdit.patch(yaml(stored), typed(stored), typed(edited));
  }

  private static JsonNode typed(String text) {
    return Json.tree(Json.MAPPER.treeToValue(yaml(text), Thing.class));
  }

  private static ObjectNode yaml(String text) {
    return Admin.manifests(text).get(0);
  }
}
