package cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import settings.Address;
import settings.Settings;
import util.Json;

/** The option of the commands that ask a running operator, and the asking. */
final class Query {
  private static final int PATIENCE_MILLIS = 30_000;

  @Option(
      names = "--url",
      paramLabel = "URL",
      description = "The operator's live page. Default: the config's http.listen, on loopback.")
  private @Nullable String url;

  boolean hasUrl() {
    return url != null;
  }

  /** Gets a route's JSON. */
  <T> List<T> get(Settings settings, String route, Class<T[]> type) {
    return List.of(Json.MAPPER.readValue(get(settings, route), type));
  }

  private String get(Settings settings, String route) {
    if (url != null && !url.matches("https?://[-\\w.:\\[\\]]+(/.*)?")) {
      throw new IllegalArgumentException("--url needs a URL such as http://127.0.0.1:8080");
    }
    URI base = url == null ? configured(settings) : URI.create(url.replaceFirst("/$", ""));
    int code;
    String body;
    try {
      // The JDK's newer client sets up TLS first, and its selector thread delays the exit.
      HttpURLConnection call =
          (HttpURLConnection) URI.create(base + route).toURL().openConnection();
      call.setInstanceFollowRedirects(false);
      call.setConnectTimeout(PATIENCE_MILLIS);
      call.setReadTimeout(PATIENCE_MILLIS);
      code = call.getResponseCode();
      InputStream answer = code < 400 ? call.getInputStream() : call.getErrorStream();
      body = answer == null ? "" : new String(answer.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new IllegalStateException(
          "no operator answers at " + base + "; start one, or give its address with --url", e);
    }
    if (code == 200) {
      return body;
    }
    String why = Terminal.plain(body.strip());
    throw code == 400
        ? new IllegalArgumentException(why)
        : new IllegalStateException(why + " (" + code + " from " + base + ")");
  }

  private static URI configured(Settings settings) {
    Address listen = requireNonNull(settings.http().listen());
    boolean everywhere = Set.of("0.0.0.0", "::").contains(listen.host());
    return URI.create("http://" + (everywhere ? new Address("127.0.0.1", listen.port()) : listen));
  }
}
