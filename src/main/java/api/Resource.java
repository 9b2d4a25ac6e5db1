package api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;

/** Lets a record be a resource kind. Its first component is {@code ObjectMeta metadata}. */
@JsonDeserialize(using = ValueDeserializer.None.class)
@JsonIgnoreProperties(
    value = {"apiVersion", "kind"},
    allowGetters = true)
public interface Resource extends HasMetadata, Namespaced {
  String GROUP = "socialweb.computer";
  String VERSION = "v1alpha1";

  ObjectMeta metadata();

  @Override
  default ObjectMeta getMetadata() {
    return metadata();
  }

  @Override
  default void setMetadata(ObjectMeta metadata) {
    throw new UnsupportedOperationException("a record cannot be changed");
  }

  @Override
  default void setApiVersion(String version) {
    throw new UnsupportedOperationException("a record cannot be changed");
  }

  default String name() {
    return metadata().getName();
  }

  default String uid() {
    return metadata().getUid();
  }

  default long generation() {
    return requireNonNullElse(metadata().getGeneration(), 0L);
  }

  default boolean deleting() {
    return metadata().getDeletionTimestamp() != null;
  }
}
