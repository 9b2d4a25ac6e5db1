package web;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import testkit.World;
import tools.jackson.databind.JsonNode;
import util.Json;

/** A session's WebDriver BiDi socket, for what the routes lack: the console and the viewport. */
final class Bidi implements WebSocket.Listener {
  private final BlockingQueue<String> errors = new LinkedBlockingQueue<>();
  private final StringBuilder received = new StringBuilder();
  private final WebSocket socket;
  private volatile CompletableFuture<JsonNode> answer;

  Bidi(String url) {
    socket =
        HttpClient.newHttpClient().newWebSocketBuilder().buildAsync(URI.create(url), this).join();
    call("session.subscribe", Map.of("events", List.of("log.entryAdded")));
  }

  /** Sends a command, and waits until it has succeeded. */
  void call(String method, Map<String, ?> parameters) {
    answer = new CompletableFuture<>();
    Map<String, ?> command = Map.of("id", 1, "method", method, "params", parameters);
    socket.sendText(Json.MAPPER.writeValueAsString(command), true).join();
    JsonNode result = answer.orTimeout(World.PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    assertThat(result.path("type").asString()).as("%s", result).isEqualTo("success");
  }

  List<String> takeErrors() {
    // Messages come in order, so an answer shows that the entries before it have arrived.
    call("session.status", Map.of());
    List<String> taken = new ArrayList<>();
    errors.drainTo(taken);
    return taken;
  }

  @Override
  public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
    received.append(part);
    if (last) {
      JsonNode message = Json.MAPPER.readTree(received.toString());
      received.setLength(0);
      if (message.has("id")) {
        answer.complete(message);
      } else if (message.at("/params/level").asString("").equals("error")) {
        errors.add(message.at("/params/text").asString(""));
      }
    }
    from.request(1);
    return null;
  }
}
