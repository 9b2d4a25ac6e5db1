package kube.client;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.schema.CoreSchema;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/**
 * One context of the kubeconfig, found and merged as client-go does. Reading it blocks.
 *
 * @param file the one file to read, or null for those that the environment names
 * @param context its name; empty for a pod's service account
 */
record Kubeconfig(
    @Nullable Path file,
    Map<String, String> environment,
    String context,
    KubeconfigEntry cluster,
    KubeconfigEntry user) {
  private static final Path ACCOUNT = Path.of("/var/run/secrets/kubernetes.io/serviceaccount");
  private static final int MAX_CHARACTERS = 32 << 20;
  private static final LoadSettings YAML =
      LoadSettings.builder()
          .setSchema(new CoreSchema())
          .setAllowDuplicateKeys(true)
          .setCodePointLimit(MAX_CHARACTERS)
          .build();

  /** The current context, or else the pod's service account. */
  static Kubeconfig read(@Nullable Path file, Map<String, String> environment) {
    List<KubeconfigEntry> files = files(file, environment);
    return files.stream()
        .map(each -> each.text("current-context"))
        .filter(name -> !name.isEmpty())
        .findFirst()
        .map(name -> select(file, environment, files, name))
        .or(() -> file == null ? inPod(environment) : Optional.empty())
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "no API server is configured: pass --kubeconfig or set KUBECONFIG to a file"
                        + " with a current-context, or try `tenure sandbox`"));
  }

  /**
   * The same context as the files have it now. If it is gone or leads to another server this one
   * stays, so that no cluster is ever sent another's credentials.
   */
  Kubeconfig reread() {
    try {
      Kubeconfig now = select(file, environment, files(file, environment), context);
      return now.server().equals(server()) ? now : this;
    } catch (IllegalArgumentException goneOrHalfWritten) {
      return this;
    }
  }

  /** The server's URL, without a query or a final slash. */
  String server() {
    String url = cluster.text("server").replaceFirst("/*([?#].*)?$", "");
    cluster.check(!url.isEmpty(), "server is missing");
    url = url.contains("://") ? url : "http://" + url;
    cluster.check(
        url.matches("(?i)https?://[\\w.:\\[\\]-]+(/[\\w.:@%~+=/-]*)?"),
        "server is not an http or https URL");
    int scheme = url.indexOf(':');
    return url.substring(0, scheme).toLowerCase(Locale.ROOT) + url.substring(scheme);
  }

  @Override
  public String toString() {
    return "the context " + context;
  }

  private static Kubeconfig select(
      @Nullable Path file,
      Map<String, String> environment,
      List<KubeconfigEntry> files,
      String name) {
    KubeconfigEntry context =
        named(files, "context", name).orElseThrow(() -> missing("context", name));
    String cluster = context.text("cluster");
    String user = context.text("user");
    return new Kubeconfig(
        file,
        environment,
        name,
        named(files, "cluster", cluster).orElseThrow(() -> missing("cluster", cluster)),
        user.isEmpty()
            ? new KubeconfigEntry("no user", Json.object(), context.folder())
            : named(files, "user", user).orElseThrow(() -> missing("user", user)));
  }

  /** The first file that has the name decides. */
  private static Optional<KubeconfigEntry> named(
      List<KubeconfigEntry> files, String sort, String name) {
    String label = "the kubeconfig's %s \"%s\"".formatted(sort, name);
    for (KubeconfigEntry file : files) {
      List<JsonNode> found =
          file.list(sort + "s").stream()
              .filter(item -> item.path("name").asString("").equals(name))
              .toList();
      file.check(found.size() < 2, "two %ss are named \"%s\"".formatted(sort, name));
      if (!found.isEmpty()) {
        return Optional.of(new KubeconfigEntry(label, found.get(0).path(sort), file.folder()));
      }
    }
    return Optional.empty();
  }

  private static IllegalArgumentException missing(String sort, String name) {
    return new IllegalArgumentException("the kubeconfig has no %s \"%s\"".formatted(sort, name));
  }

  private static List<KubeconfigEntry> files(@Nullable Path file, Map<String, String> environment) {
    if (file != null) {
      return List.of(parse(file));
    }
    String listed = environment.getOrDefault("KUBECONFIG", "");
    String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
    return (listed.isEmpty()
            ? Stream.of(Path.of(home, ".kube", "config"))
            : Stream.of(listed.split(File.pathSeparator, -1))
                .filter(path -> !path.isEmpty())
                .map(Path::of))
        .filter(Files::exists)
        .map(Kubeconfig::parse)
        .toList();
  }

  private static KubeconfigEntry parse(Path file) {
    String name = "the kubeconfig " + file;
    try (InputStream text = Files.newInputStream(file)) {
      Iterator<Object> documents = new Load(YAML).loadAllFromInputStream(text).iterator();
      JsonNode first =
          Json.tree(
              documents.hasNext() ? requireNonNullElse(documents.next(), Map.of()) : Map.of());
      KubeconfigEntry entry =
          new KubeconfigEntry(name, first, file.toAbsolutePath().resolveSibling(""));
      entry.check(first.isObject(), "there are no fields");
      entry.check(entry.text("kind").matches("Config|"), "kind must be Config");
      entry.check(entry.text("apiVersion").matches("v1|"), "apiVersion must be v1");
      return entry;
    } catch (NoSuchFileException e) {
      throw new IllegalArgumentException(name + " does not exist");
    } catch (MarkedYamlEngineException quotesSecrets) {
      int line = quotesSecrets.getProblemMark().map(mark -> mark.getLine() + 1).orElse(1);
      throw new IllegalArgumentException(name + " is not valid YAML in line " + line);
    } catch (IOException
        | YamlEngineException
        | JacksonException
        | StackOverflowError quotesSecrets) {
      throw new IllegalArgumentException(
          name + " cannot be read as YAML; try `kubectl config view`");
    }
  }

  private static Optional<Kubeconfig> inPod(Map<String, String> environment) {
    String host = environment.getOrDefault("KUBERNETES_SERVICE_HOST", "");
    String port = environment.getOrDefault("KUBERNETES_SERVICE_PORT", "");
    if (host.isEmpty() || port.isEmpty()) {
      return Optional.empty();
    }
    ObjectNode fields =
        Json.object()
            .put("server", "https://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + port)
            .put(
                "certificate-authority",
                environment.getOrDefault("KUBERNETES_CERTS_CA_FILE", "ca.crt"))
            .put(
                "tokenFile",
                environment.getOrDefault("KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN", "token"));
    KubeconfigEntry account = new KubeconfigEntry("the pod's service account", fields, ACCOUNT);
    return Optional.of(new Kubeconfig(null, environment, "", account, account));
  }
}
