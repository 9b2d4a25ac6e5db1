package api;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import kube.Kind;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

class CrdSchemasTest {
  static List<Class<? extends HasMetadata>> kinds() {
    return Schemas.withPools();
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void theShippedCrdMatchesItsRecord(Class<? extends HasMetadata> kind) throws IOException {
    Schemas.assertFresh(Path.of("k8s/kubernetes/crds", Kind.of(kind) + ".yaml"), Schemas.crd(kind));
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void everyFieldIsDescribed(Class<? extends HasMetadata> kind) {
    for (JsonNode properties : allProperties(Schemas.crd(kind).path("spec"))) {
      properties.forEachEntry(
          (name, field) -> assertThat(field.has("description")).as(name).isTrue());
    }
  }

  private static List<JsonNode> allProperties(JsonNode schema) {
    List<JsonNode> found = new ArrayList<>(schema.findValues("properties"));
    List.copyOf(found)
        .forEach(properties -> properties.forEach(field -> found.addAll(allProperties(field))));
    return found;
  }
}
