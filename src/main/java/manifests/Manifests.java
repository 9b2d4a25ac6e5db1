package manifests;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import kube.Kind;
import runtime.Controller;
import runtime.engine.Registration;
import settings.Settings;
import settings.text.Names;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/**
 * What an application's controllers need installed: the definitions of its kinds, and the least
 * roles that the controllers work with. {@code Tenure.manifests} makes one. Use it from one thread.
 */
public final class Manifests {
  private final String name;
  private final Settings settings;
  private final List<Need> needs = new ArrayList<>();
  private final Set<Class<? extends HasMetadata>> defined = new LinkedHashSet<>();

  /**
   * For controllers that a Tenure with these settings has registered.
   *
   * @param name of the account, the roles and their bindings
   */
  public Manifests(
      String name, Settings settings, Collection<? extends Controller<?>> controllers) {
    if (!Names.isDnsLabel(name) || (name + "-").startsWith("tenure-")) {
      throw new IllegalArgumentException(
          "\"%s\" cannot name the roles: it must be a DNS label, and names that start with tenure are Tenure's own"
              .formatted(name));
    }
    this.name = name;
    this.settings = settings;
    controllers.forEach(controller -> needs.addAll(Need.of((Registration<?>) controller)));
  }

  /**
   * Adds a kind's CRD or, on kcp, its schema and export. No kind is defined unasked, since a type
   * may describe only a part of someone else's kind, whose definition it would then replace.
   */
  public Manifests define(Class<? extends HasMetadata> type) {
    defined.add(type);
    return this;
  }

  /**
   * Grants verbs that no registration shows, as for a {@code get} of a kind that is not watched.
   */
  public Manifests allow(Class<? extends HasMetadata> type, String... verbs) {
    return allowSubresource(type, "", verbs);
  }

  /** The same on a subresource, such as {@code scale}. */
  public Manifests allowSubresource(
      Class<? extends HasMetadata> type, String subresource, String... verbs) {
    if (verbs.length == 0) {
      throw new IllegalArgumentException("name the verbs to allow on " + Kind.of(type));
    }
    needs.add(Need.stated(Kind.of(type), subresource, List.of(verbs)));
    return this;
  }

  /**
   * The objects, in an order in which they can be created.
   *
   * @throws IllegalStateException if a kind is to be defined and {@code
   *     io.fabric8:crd-generator-api-v2} is not among your dependencies
   */
  public List<ObjectNode> objects() {
    try {
      return settings.provider() == Settings.ProviderKind.KCP
          ? new ForKcp(name, settings, needs).objects(defined)
          : new ForKubernetes(name, settings, needs).objects(defined);
    } catch (NoClassDefFoundError e) {
      throw new IllegalStateException(
          "to define a kind, add io.fabric8:crd-generator-api-v2 8.0.0 to your dependencies", e);
    }
  }

  /** The same as one file for {@code kubectl apply}. */
  public String yaml() {
    return objects().stream()
        .map(YAMLMapper.shared()::writeValueAsString)
        .collect(Collectors.joining());
  }
}
