package kube;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import util.Urls;

/** A resource kind and the Java type that its objects are decoded into. */
public record Kind<T extends HasMetadata>(
    Class<T> type, String group, String version, String name, String plural, boolean namespaced) {

  private static final ClassValue<Kind<?>> BY_TYPE =
      new ClassValue<>() {
        @Override
        protected Kind<?> computeValue(Class<?> type) {
          return describe(type.asSubclass(HasMetadata.class));
        }
      };

  /**
   * Reads the kind from a type's fabric8 annotations.
   *
   * @throws IllegalArgumentException if the type has none
   */
  @SuppressWarnings("unchecked") // The value was computed from this very class.
  public static <T extends HasMetadata> Kind<T> of(Class<T> type) {
    return (Kind<T>) BY_TYPE.get(type);
  }

  /** A kind that has no Java type. */
  public static Kind<GenericKubernetesResource> generic(
      String group, String version, String name, String plural, boolean namespaced) {
    return new Kind<>(GenericKubernetesResource.class, group, version, name, plural, namespaced);
  }

  private static <T extends HasMetadata> Kind<T> describe(Class<T> type) {
    String version = HasMetadata.getVersion(type);
    if (version == null || version.isBlank()) {
      throw new IllegalArgumentException(
          type.getName() + " is no resource kind: it needs @Group and @Version");
    }
    return new Kind<>(
        type,
        requireNonNullElse(HasMetadata.getGroup(type), ""),
        version,
        HasMetadata.getKind(type),
        HasMetadata.getPlural(type),
        Namespaced.class.isAssignableFrom(type));
  }

  /** As an object states it, such as {@code apps/v1}. */
  public String apiVersion() {
    return group.isEmpty() ? version : group + "/" + version;
  }

  /** The collection's path below a server's root; with an empty namespace, across all. */
  public String path(String namespace) {
    return (group.isEmpty() ? "/api/" : "/apis/")
        + apiVersion()
        + (namespace.isEmpty() ? "/" : "/namespaces/" + Urls.segment(namespace) + "/")
        + plural;
  }

  @Override
  public String toString() {
    return group.isEmpty() ? plural : plural + "." + group;
  }
}
