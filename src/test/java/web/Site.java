package web;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;
import testkit.World;
import tools.jackson.databind.JsonNode;
import util.Json;
import verticles.Tenure;

/** A blocking client for a server on a loopback port. */
public record Site(int port) {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  public static Site of(Tenure tenure) {
    return new Site(tenure.httpPort().orElseThrow());
  }

  public String url() {
    return "http://127.0.0.1:" + port;
  }

  /** Sends a request; a server that is not up is a failed assertion, which can be waited out. */
  public HttpResponse<String> send(String method, String path, String body) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(url() + path))
            .method(method, HttpRequest.BodyPublishers.ofString(body))
            .timeout(World.PATIENCE)
            .build();
    try {
      return CLIENT.send(request, HttpResponse.BodyHandlers.ofString());
    } catch (IOException | InterruptedException e) {
      throw new AssertionError("no answer from " + request.uri(), e);
    }
  }

  /** The status code, a space and the body. */
  public String answer(String path) {
    HttpResponse<String> response = send("GET", path, "");
    return response.statusCode() + " " + response.body();
  }

  /** The body of an answer that must be a 200. */
  public String text(String path) {
    HttpResponse<String> response = send("GET", path, "");
    assertThat(response.statusCode()).as("%s: %s", path, response.body()).isEqualTo(200);
    return response.body();
  }

  public JsonNode json(String path) {
    return Json.MAPPER.readTree(text(path));
  }

  /** The sum of a metric's series that have all these labels, each written {@code name="value"}. */
  public double metric(String name, String... labels) {
    return sum(text("/metrics"), name, labels);
  }

  /** The same in the text of a scrape. There must be such a series. */
  public static double sum(String scrape, String name, String... labels) {
    List<String> series =
        scrape
            .lines()
            .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
            .filter(line -> Stream.of(labels).allMatch(line::contains))
            .toList();
    assertThat(series).as("series of %s %s", name, List.of(labels)).isNotEmpty();
    return series.stream()
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
        .sum();
  }
}
