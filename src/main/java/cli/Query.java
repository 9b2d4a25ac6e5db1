package cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import settings.Address;
import util.Json;

/** The options of the commands that ask a running operator, and the asking. */
final class Query {
  private static final int PATIENCE_MILLIS = 30_000;

  @Mixin private ConfigOption config = new ConfigOption();

  @Option(
      names = "--url",
      paramLabel = "URL",
      description = "The operator's live page. Default: the config's http.listen, on loopback.")
  private @Nullable String url;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "text (the default) or json.")
  private Format format = Format.TEXT;

  /** Gets a route's JSON and prints it, as it is or through {@code asText}. */
  <T> void print(PrintWriter out, String route, Class<T[]> type, Consumer<List<T>> asText) {
    List<T> answer = List.of(Json.MAPPER.readValue(get(route), type));
    if (format == Format.JSON) {
      out.println(Terminal.json().withDefaultPrettyPrinter().writeValueAsString(answer));
    } else {
      asText.accept(answer);
    }
    out.flush();
  }

  private String get(String route) {
    if (url != null && !url.matches("https?://[-\\w.:\\[\\]]+(/.*)?")) {
      throw new IllegalArgumentException("--url needs a URL such as http://127.0.0.1:8080");
    }
    URI base = url == null ? configured() : URI.create(url.replaceFirst("/$", ""));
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

  private URI configured() {
    Address listen = requireNonNull(config.load().http().listen());
    boolean everywhere = Set.of("0.0.0.0", "::").contains(listen.host());
    return URI.create("http://" + (everywhere ? new Address("127.0.0.1", listen.port()) : listen));
  }
}
