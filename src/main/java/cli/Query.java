package cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.PrintWriter;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import kube.Json;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import settings.Address;

/** The options of the commands that ask a running operator, and the asking. */
final class Query {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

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
    URI base = url == null ? configured() : URI.create(url);
    HttpResponse<String> response;
    try {
      response =
          HttpClient.newBuilder()
              .version(HttpClient.Version.HTTP_1_1)
              .build()
              .send(
                  HttpRequest.newBuilder(base.resolve(route)).timeout(PATIENCE).build(),
                  HttpResponse.BodyHandlers.ofString());
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(
          "no operator answers at " + base + "; start one, or give its address with --url", e);
    }
    String body = response.body();
    if (response.statusCode() == 200) {
      return body;
    }
    String why = Terminal.plain(body.strip());
    throw response.statusCode() == 400
        ? new IllegalArgumentException(why)
        : new IllegalStateException(why + " (" + response.statusCode() + " from " + base + ")");
  }

  private URI configured() {
    Address listen = requireNonNull(config.load().http().listen());
    boolean everywhere = Set.of("0.0.0.0", "::").contains(listen.host());
    return URI.create("http://" + (everywhere ? new Address("127.0.0.1", listen.port()) : listen));
  }
}
