package kube.client;

import static java.util.Objects.requireNonNullElse;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import io.vertx.core.net.ProxyOptions;
import io.vertx.core.net.ProxyType;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Which proxy leads to a server, by Go's rules: the cluster's {@code proxy-url} for every server,
 * or else those of the environment, which never apply to loopback.
 */
final class Proxies {
  private static final Map<String, Integer> PORTS =
      Map.of("http", 80, "https", 443, "socks5", 1080, "socks5h", 1080);

  private final @Nullable ProxyOptions configured;
  private final @Nullable ProxyOptions forHttps;
  private final @Nullable ProxyOptions forHttp;
  private final List<String> exceptions;

  Proxies(Kubeconfig config) {
    Map<String, String> environment = config.environment();
    configured =
        parse("proxy-url of " + config.cluster().name(), config.cluster().text("proxy-url"));
    forHttps = configured == null ? fromEnvironment(environment, "HTTPS_PROXY") : null;
    forHttp = configured == null ? fromEnvironment(environment, "HTTP_PROXY") : null;
    exceptions =
        List.of(variable(environment, "NO_PROXY").toLowerCase(Locale.ROOT).split("\\s*,\\s*", -1));
  }

  /** Null for a direct connection. The host has no brackets. */
  @Nullable ProxyOptions to(boolean tls, String host, int port) {
    ProxyOptions proxy = tls ? forHttps : forHttp;
    if (proxy == null) {
      return configured;
    }
    String name = host.toLowerCase(Locale.ROOT);
    IPAddress address = addressOf(name);
    boolean direct =
        name.equals("localhost")
            || (address != null && address.isLoopback())
            || exceptions.stream().anyMatch(exception -> matches(exception, name, address, port));
    return direct ? null : proxy;
  }

  private static boolean matches(
      String exception, String name, @Nullable IPAddress address, int port) {
    String host =
        exception.replaceFirst("^(\\[.*]|[^:]*):" + port + "$", "$1").replaceAll("[\\[\\]]", "");
    if (address != null) {
      IPAddress block = addressOf(host);
      return exception.equals("*") || (block != null && block.toPrefixBlock().contains(address));
    }
    String domain = host.replaceFirst("^\\*\\.", ".");
    return exception.equals("*")
        || name.equals(domain)
        || (!domain.isEmpty() && name.endsWith(domain.startsWith(".") ? domain : "." + domain));
  }

  private static @Nullable IPAddress addressOf(String text) {
    return text.matches("(\\d+(\\.\\d+){3}|[\\da-f.]*:[\\da-f:.]*)(/\\d+)?")
        ? new IPAddressString(text).getAddress()
        : null;
  }

  private static @Nullable ProxyOptions fromEnvironment(
      Map<String, String> environment, String name) {
    String url = variable(environment, name);
    return parse(name, url.isEmpty() || url.contains("://") ? url : "http://" + url);
  }

  private static String variable(Map<String, String> environment, String name) {
    String value = environment.getOrDefault(name, "");
    return (value.isEmpty() ? environment.getOrDefault(name.toLowerCase(Locale.ROOT), "") : value)
        .strip();
  }

  private static @Nullable ProxyOptions parse(String source, String text) {
    if (text.isEmpty()) {
      return null;
    }
    try {
      URI url = new URI(text).parseServerAuthority();
      String scheme = requireNonNullElse(url.getScheme(), "").toLowerCase(Locale.ROOT);
      Integer usualPort = PORTS.get(scheme);
      if (usualPort != null && url.getHost() != null) {
        ProxyOptions proxy =
            new ProxyOptions()
                .setType(ProxyType.valueOf(scheme.replace("5h", "5").toUpperCase(Locale.ROOT)))
                .setHost(url.getHost())
                .setPort(url.getPort() < 0 ? usualPort : url.getPort());
        if (url.getUserInfo() != null) {
          String[] user = url.getUserInfo().split(":", 2);
          proxy.setUsername(user[0]).setPassword(user.length > 1 ? user[1] : "");
        }
        return proxy;
      }
    } catch (URISyntaxException | IllegalArgumentException quotesThePassword) {
      // It is refused below.
    }
    throw new IllegalArgumentException(source + " must be an http, https or socks5 URL");
  }
}
