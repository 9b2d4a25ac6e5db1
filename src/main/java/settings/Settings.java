package settings;

import static java.util.Objects.requireNonNull;
import static settings.SettingsException.check;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import settings.text.Binder;
import settings.text.Default;
import settings.text.Names;
import settings.text.Printer;
import util.Selector;
import util.UserDirs;

/**
 * Everything that configures Tenure, as a command or embedded. {@code config/tenure.yaml} shows
 * each key with its default.
 *
 * @param workspaces the verified paths that are served; unset means all
 * @param namespaceSelector on Kubernetes, a label selector that a namespace must also meet
 * @param stateDir where host-bound controllers keep their files; see {@link #stateDirectory}
 * @param controllers the built-in controllers to run
 * @param scopes for some of those, the only verified paths that each serves
 * @param cacheMiB the budget of the caches of tenants' objects; see {@link #cacheBytes}
 */
public record Settings(
    @Default("kubernetes") ProviderKind provider,
    @Default("tenure-system") String homeNamespace,
    @Nullable List<PathPattern> workspaces,
    @Nullable String namespaceSelector,
    @Nullable Path stateDir,
    @Default({
          "subnetlease",
          "portlease",
          "cluster",
          "childapplication",
          "hostprocess",
          "openbaoserver",
          "guestidentitygrant"
        })
        List<BuiltIn> controllers,
    Map<BuiltIn, List<PathPattern>> scopes,
    @Default("0") int cacheMiB,
    HttpSettings http,
    Timeouts timeouts,
    KcpSettings kcp,
    ReplicaSettings replicas,
    SubnetSettings subnets,
    PortSettings ports,
    HistorySettings history,
    FrontSettings front,
    ChildApplicationSettings childApplication,
    HostProcessSettings hostProcess,
    OpenBaoSettings openbao) {

  private static final int MAX_BYTES = 1 << 20;

  /** What a workspace is. */
  public enum ProviderKind {
    KUBERNETES,
    KCP
  }

  /** The controllers that ship with Tenure. */
  public enum BuiltIn {
    SUBNETLEASE,
    PORTLEASE,
    CLUSTER,
    CHILDAPPLICATION,
    HOSTPROCESS,
    OPENBAOSERVER,
    GUESTIDENTITYGRANT;

    /** The name in the config, in logs and in metrics. */
    public String controllerName() {
      return name().toLowerCase(Locale.ROOT);
    }

    /** Whether it runs only on the replica that holds the state directory. */
    public boolean hostBound() {
      return this != SUBNETLEASE && this != CHILDAPPLICATION;
    }
  }

  public Settings {
    check(Names.isDnsLabel(homeNamespace), "homeNamespace", "must be a lower-case DNS label");
    namespaceSelector = checkedSelector(namespaceSelector, provider);
    check(cacheMiB >= 0, "cacheMiB", "must not be negative");
    controllers = controllers.stream().distinct().toList();
    check(
        openbao.executable() == null
            || !controllers.contains(BuiltIn.OPENBAOSERVER)
            || controllers.containsAll(List.of(BuiltIn.HOSTPROCESS, BuiltIn.PORTLEASE)),
        "controllers",
        "openbaoserver needs hostprocess and portlease");
    Path state = (stateDir != null ? stateDir : UserDirs.state()).toAbsolutePath().normalize();
    BiConsumer<@Nullable Path, String> elsewhere =
        (path, key) ->
            check(
                path == null || !path.normalize().startsWith(state),
                "openbao." + key,
                "must lie outside the state directory, on another disk");
    elsewhere.accept(openbao.sealConfig(), "sealConfig");
    elsewhere.accept(openbao.snapshots().directory(), "snapshots.directory");
  }

  private static @Nullable String checkedSelector(@Nullable String text, ProviderKind provider) {
    if (text == null || text.isBlank()) {
      return null;
    }
    check(
        provider == ProviderKind.KUBERNETES,
        "namespaceSelector",
        "is for Kubernetes; on kcp a workspace is served once it binds an export");
    try {
      return Selector.ofLabels(text).toString();
    } catch (IllegalArgumentException e) {
      throw new SettingsException("namespaceSelector", requireNonNull(e.getMessage()));
    }
  }

  /** The settings of an empty config file. */
  public static Settings defaults() {
    return Binder.defaults(Settings.class);
  }

  /**
   * Reads settings from YAML text. Keys that are left out keep their defaults.
   *
   * @throws SettingsException naming the key, its line and what to write instead
   */
  public static Settings parse(String yaml) {
    check(yaml.length() <= MAX_BYTES, "", "the config is larger than 1 MiB");
    return Binder.read(yaml, Settings.class);
  }

  /** Reads a UTF-8 file of at most 1 MiB. This blocks. */
  public static Settings load(Path file) {
    try {
      check(Files.size(file) <= MAX_BYTES, "", "is larger than 1 MiB");
      return parse(Files.readString(file));
    } catch (SettingsException e) {
      throw new SettingsException(file.toString(), requireNonNull(e.getMessage()));
    } catch (NoSuchFileException e) {
      throw new SettingsException(file.toString(), "no such file");
    } catch (CharacterCodingException e) {
      throw new SettingsException(file.toString(), "is not UTF-8 text; save it as UTF-8");
    } catch (IOException e) {
      throw new SettingsException(file.toString(), "cannot be read: " + e);
    }
  }

  /**
   * Returns a copy with one key replaced, such as {@code with("http.listen", ":8080")}.
   *
   * @throws SettingsException if a config file could not have that value there
   */
  public Settings with(String dottedKey, Object value) {
    return Binder.with(Settings.class, this, dottedKey, value);
  }

  /**
   * The state directory, absolute: {@code stateDir}, or {@code tenure} in the user's state home.
   */
  public Path stateDirectory() {
    Path chosen = stateDir != null ? stateDir : UserDirs.state();
    return chosen.toAbsolutePath().normalize();
  }

  /** The cache budget: {@code cacheMiB}, or if that is 0 a third of the JVM's largest heap. */
  public long cacheBytes() {
    return cacheMiB == 0 ? Runtime.getRuntime().maxMemory() / 3 : (long) cacheMiB << 20;
  }

  public boolean runs(BuiltIn controller) {
    return controllers.contains(controller);
  }

  /** The effective config, as YAML that {@link #parse} reads back to an equal value. */
  public String toYaml() {
    return Printer.yaml(this);
  }
}
