package manifests;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import api.Exported;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import kube.Kind;
import kube.kcp.Kcp;
import settings.Settings;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** What the provider workspace needs after {@code tenure install}: schemas, exports and roles. */
record ForKcp(String name, Settings settings, List<Need> needs) {
  /** Every call to an export's virtual workspace is authorised by its verb on the content. */
  private static final List<String> CONTENT_VERBS =
      List.of("create", "delete", "get", "list", "patch", "update", "watch");

  List<ObjectNode> objects(Collection<Class<? extends HasMetadata>> defined) {
    List<ObjectNode> objects = new ArrayList<>();
    Map<String, ObjectNode> exports = new TreeMap<>();
    for (Class<? extends HasMetadata> type : defined) {
      Kind<?> kind = Kind.of(type);
      ObjectNode schema = Definitions.kcpSchema(type);
      objects.add(schema);
      exports
          .computeIfAbsent(exportOf(kind), this::export)
          .withArray("/spec/resources")
          .addObject()
          .put("group", kind.group())
          .put("name", kind.plural())
          .put("schema", schema.at("/metadata/name").asString())
          .withObject("/storage/crd");
    }
    objects.addAll(exports.values());
    ObjectNode account = Rbac.account(settings.homeNamespace(), Rbac.INSTALLED_ACCOUNT);
    Stream<String> used = needs.stream().map(Need::export).filter(export -> !export.isEmpty());
    objects.addAll(Rbac.grant("", name, on(used, "apiexports/content", CONTENT_VERBS), account));
    objects.addAll(
        Rbac.grant(
            "",
            name + "-bind",
            on(exports.keySet().stream(), "apiexports", List.of("bind")),
            Rbac.group("tenure:tenants")));
    return objects;
  }

  /** The rule for some exports. For none there is no rule, since one without names covers all. */
  private static List<ObjectNode> on(Stream<String> exports, String resource, List<String> verbs) {
    List<String> names = exports.distinct().sorted().toList();
    ObjectNode rule = Rbac.rule(Kcp.EXPORT.group(), resource, verbs);
    return names.isEmpty() ? List.of() : List.of(rule.set("resourceNames", Json.tree(names)));
  }

  private String exportOf(Kind<?> kind) {
    return needs.stream()
        .filter(need -> need.kind().equals(kind) && !need.export().isEmpty())
        .map(Need::export)
        .findFirst()
        .or(
            () ->
                Optional.ofNullable(kind.type().getAnnotation(Exported.class)).map(Exported::value))
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    kind + " are in no export: no controller uses them, and they lack @Exported"));
  }

  /** An export with a claim on each of Kubernetes' own kinds that is reached through it. */
  private ObjectNode export(String export) {
    ObjectNode object = Rbac.object(Kcp.EXPORT.apiVersion(), Kcp.EXPORT.name(), "", export);
    Map<String, List<Need>> claimed =
        needs.stream()
            .filter(need -> need.export().isEmpty() || need.export().equals(export))
            .filter(need -> Kcp.isBuiltIn(need.kind()))
            .collect(groupingBy(need -> need.kind().toString(), TreeMap::new, toList()));
    for (List<Need> same : claimed.values()) {
      Kind<?> kind = same.get(0).kind();
      ObjectNode claim = object.withArray("/spec/permissionClaims").addObject();
      if (!kind.group().isEmpty()) {
        claim.put("group", kind.group());
      }
      claim.put("resource", kind.plural()).set("verbs", Json.tree(Need.verbsOf(same)));
    }
    return object;
  }
}
