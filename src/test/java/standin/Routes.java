package standin;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds out what a URL means at the base or at a shard, and whether the caller may use it. */
final class Routes {
  static final String ADMIN = "admin";
  static final int BASE = -1;

  private static final Pattern URL =
      Pattern.compile(
          "(?:/services/apiexport/(?<provider>[^/]+)/(?<export>[^/]+))?/clusters/(?<cluster>[^/]+)"
              + "/(?:api|apis/(?<group>[^/]+))/(?<version>[^/]+)"
              + "(?:(?:/namespaces/(?<namespace>[^/]+))?/(?<plural>[^/]+)"
              + "(?:/(?<name>[^/]+)(?:/(?<sub>[^/]+))?)?)?");

  /** A service account's user name is this, its cluster, a space, and namespace/name. */
  static final String ACCOUNT = "account:";

  /** Whether the shards' addresses are routed as kcp's front-proxy routes them. */
  volatile boolean behindProxy;

  private final Tenancy tenancy;
  private final Consumer<String> flag;

  Routes(Tenancy tenancy, Consumer<String> flag) {
    this.tenancy = tenancy;
    this.flag = flag;
  }

  /** The discovery document that a path asks for at the base, if it does. */
  Optional<ObjectNode> discover(String path) {
    Matcher url = parse(path);
    if (url.group("plural") != null || url.group("export") != null) {
      return Optional.empty();
    }
    ObjectNode list = Backing.object().put("kind", "APIResourceList");
    inVersion(url, atBase(url.group("cluster")).kinds())
        .forEach(
            kind ->
                list.withArrayProperty("resources")
                    .addObject()
                    .put("name", kind.plural())
                    .put("kind", kind.kind())
                    .put("namespaced", kind.namespaced()));
    return Optional.of(list);
  }

  /** Answers the calls that store nothing in the backing server, if this is one. */
  Optional<ObjectNode> virtualKind(String user, String method, String path, JsonNode body) {
    Matcher url = parse(path);
    ObjectNode answer = Backing.object();
    switch (part(url, "plural") + "/" + part(url, "sub")) {
      case "selfsubjectaccessreviews/" -> {
        JsonNode asked = body.at("/spec/resourceAttributes");
        String resource =
            asked.path("resource").asString() + "/" + asked.path("subresource").asString();
        answer
            .putObject("status")
            .put(
                "allowed",
                allows(
                    atBase(url.group("cluster")),
                    user,
                    asked.path("verb").asString(),
                    asked.path("group").asString(),
                    resource,
                    "",
                    asked.path("name").asString()));
      }
      case "serviceaccounts/token" -> {
        Refused.unless(user.equals(ADMIN), 403, "access denied");
        String name = url.group("namespace") + "/" + url.group("name");
        answer
            .putObject("status")
            .put("token", ACCOUNT + atBase(url.group("cluster")).name + " " + name);
      }
      case "customresourcedefinitions/" -> {
        Map<String, ObjectNode> crds = atBase(url.group("cluster")).crds;
        if (body.has("metadata")) {
          crds.put(body.at("/metadata/name").asString(), body.asObject());
          return Optional.of(body.asObject());
        }
        Refused.unless(crds.containsKey(part(url, "name")), 404, "no such CRD");
        String name = part(url, "name");
        return Optional.of(method.equals("DELETE") ? crds.remove(name) : crds.get(name));
      }
      default -> {
        return Optional.empty();
      }
    }
    return Optional.of(answer);
  }

  Routed route(int port, String user, String method, String path, Map<String, String> query) {
    Matcher url = parse(path);
    if ((url.group("export") == null) != (port == BASE)) {
      throw notFound();
    }
    String verb = verb(method, part(url, "name"), query);
    return port == BASE ? base(url, user, verb, query) : virtual(url, port, user, verb, query);
  }

  private Routed base(Matcher url, String user, String verb, Map<String, String> query) {
    Logical cluster = atBase(url.group("cluster"));
    Routed call = call(url, verb, user, null, cluster, cluster.shard, cluster.kinds(), query);
    Refused.unless(!cluster.migrating, 503, "the logical cluster is being migrated");
    boolean open =
        cluster.path.equals("root")
            && call.is(Served.WORKSPACE)
            && isRead(verb)
            && !user.startsWith(ACCOUNT);
    String sub = call.subresource().isEmpty() ? "" : "/" + call.subresource();
    Refused.unless(
        open
            || allows(
                cluster,
                user,
                verb,
                call.kind().group(),
                call.kind().plural() + sub,
                call.namespace(),
                call.name()),
        403,
        "User \"" + user + "\" cannot " + verb + " " + call.kind().resource() + ": access denied");
    Offer.Binding binding = cluster.bindingOf(call.kind());
    Refused.unless(
        binding == null
            || !binding.export.policy
            || binding.export.provider.rbac.allows(
                Rbac.POLICY + user, verb, call.kind().group(), call.kind().plural() + sub, "", ""),
        403,
        "the export's policy does not allow it: access denied");
    return call;
  }

  private Routed virtual(
      Matcher url, int shard, String user, String verb, Map<String, String> query) {
    // The proxy takes what follows the first /clusters/ for the cluster.
    Refused.unless(!behindProxy || !url.group("export").equals("clusters"), 403, "access denied");
    Logical provider = tenancy.named(url.group("provider"));
    Offer export = provider == null ? null : provider.exports.get(url.group("export"));
    Refused.unless(export != null, 403, "no such export; name the provider by its cluster");
    Refused.unless(!export.cold.remove(shard), 500, "the virtual workspace is starting");
    Refused.unless(
        allows(provider, user, verb, "apis.kcp.io", "apiexports/content", "", export.name),
        403,
        "User \"" + user + "\" cannot " + verb + " the content of the export: access denied");
    if (url.group("cluster").equals("*")) {
      if (!verb.equals("list") && !verb.equals("watch")) {
        flag.accept(verb + " across clusters: " + url.group());
        throw Refused.status(405, "only list and watch work across clusters");
      }
      Stream<Served> kinds = export.served().filter(kind -> export.isServedAt(shard, kind));
      return call(url, verb, user, export, null, shard, kinds, query);
    }
    Logical cluster = tenancy.named(url.group("cluster"), shard);
    Refused.unless(cluster == null || !cluster.migrating, 503, "it is being migrated");
    Offer.Binding binding = cluster == null ? null : cluster.bindingOf(export);
    Refused.unless(binding != null && cluster.shard == shard, 403, "access denied: no binding");
    List<Served> allowed =
        export
            .served()
            .filter(kind -> kind.plural().equals(url.group("plural")))
            .filter(kind -> permits(binding, kind, verb))
            .toList();
    Refused.unless(!allowed.isEmpty(), 403, "access denied: neither bound nor claimed");
    return call(url, verb, user, export, cluster, shard, allowed.stream(), query);
  }

  private static boolean permits(Offer.Binding binding, Served kind, String verb) {
    if (kind.equals(Served.BINDING)) {
      return isRead(verb);
    }
    return binding.serves(kind)
        || (binding.accepted.contains(kind.resource())
            && binding
                .export
                .claims
                .valueStream()
                .filter(claim -> Offer.resourceOf(claim).equals(kind.resource()))
                .flatMap(claim -> claim.path("verbs").valueStream())
                .anyMatch(one -> List.of(verb, "*").contains(one.asString())));
  }

  static boolean allows(
      Logical cluster,
      String user,
      String verb,
      String group,
      String resource,
      String namespace,
      String name) {
    // A service account is nobody outside its own cluster.
    boolean account = user.startsWith(ACCOUNT);
    return user.equals(ADMIN)
        || ((account
                ? user.startsWith(ACCOUNT + cluster.name + " ")
                : verb.equals("bind") || cluster.rbac.admits(user))
            && cluster.rbac.allows(user, verb, group, resource, namespace, name));
  }

  private Logical atBase(String text) {
    Refused.unless(!text.equals("*"), 403, "reading across clusters needs system:masters");
    Logical cluster = text.contains(":") ? tenancy.at(text) : tenancy.named(text);
    if (cluster == null) {
      throw text.contains(":") ? notFound() : Refused.status(403, "access denied");
    }
    return cluster;
  }

  private static Routed call(
      Matcher url,
      String verb,
      String user,
      Offer export,
      Logical cluster,
      int shard,
      Stream<Served> kinds,
      Map<String, String> query) {
    Served kind =
        inVersion(url, kinds)
            .filter(one -> one.plural().equals(url.group("plural")))
            .findAny()
            .orElseThrow(Routes::notFound);
    String namespace = part(url, "namespace");
    String sub = part(url, "sub");
    boolean across = verb.equals("list") || verb.equals("watch");
    if (kind.namespaced() ? namespace.isEmpty() && !across : !namespace.isEmpty()) {
      throw notFound();
    } else if (!sub.isEmpty() && (!sub.equals("status") || kind.isKcps())) {
      throw notFound();
    }
    return new Routed(
        verb, user, export, cluster, shard, kind, namespace, part(url, "name"), sub, query);
  }

  private static Stream<Served> inVersion(Matcher url, Stream<Served> kinds) {
    return kinds.filter(
        kind ->
            kind.group().equals(part(url, "group")) && kind.version().equals(url.group("version")));
  }

  private static String verb(String method, String name, Map<String, String> query) {
    return switch (method) {
      case "GET" -> !name.isEmpty() ? "get" : query.containsKey("watch") ? "watch" : "list";
      case "POST" -> "create";
      case "PUT" -> "update";
      case "DELETE" -> name.isEmpty() ? "deletecollection" : "delete";
      default -> method.toLowerCase(Locale.ROOT);
    };
  }

  private static boolean isRead(String verb) {
    return List.of("get", "list", "watch").contains(verb);
  }

  private static Matcher parse(String path) {
    Matcher url = URL.matcher(path);
    if (!url.matches()) {
      throw notFound();
    }
    return url;
  }

  private static String part(Matcher url, String name) {
    return requireNonNullElse(url.group(name), "");
  }

  private static Refused notFound() {
    return Refused.verbatim(404, "404 page not found");
  }
}
