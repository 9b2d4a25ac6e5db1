package api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;

/**
 * Lets a record be a resource kind, which is cluster-scoped unless it is a {@link Resource}. Its
 * first component is {@code ObjectMeta metadata}. A record is as safe to share between threads as
 * that mutable metadata is.
 */
@JsonDeserialize(using = ValueDeserializer.None.class)
@JsonIgnoreProperties(
    value = {"apiVersion", "kind"},
    allowGetters = true)
public interface ResourceRecord extends HasMetadata {
  /** The record's first component. */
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

  /** Its name in its namespace or workspace. */
  default String name() {
    return metadata().getName();
  }

  /** What tells it from an earlier or a later object of the same name. */
  default String uid() {
    return metadata().getUid();
  }

  /** The number that the server raises with each change of the spec; 0 before it is stored. */
  default long generation() {
    return requireNonNullElse(metadata().getGeneration(), 0L);
  }

  /** Whether it has a deletion timestamp. */
  default boolean deleting() {
    return metadata().getDeletionTimestamp() != null;
  }
}
