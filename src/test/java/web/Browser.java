package web;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import plane.Programs;
import plane.Server;
import tools.jackson.databind.JsonNode;
import util.Json;

/** Headless Chromium, driven through ChromeDriver's WebDriver routes. Both must be on PATH. */
public final class Browser implements AutoCloseable {
  static final String ENTER = "\ue007";
  static final String RIGHT = "\ue014";
  static final String ESCAPE = "\ue00c";

  /** Selects all that a box holds, so that what is typed next replaces it. */
  static final String ALL = "\ue009a\ue000";

  private final Server process;
  private final Site driver = new Site(Server.freePort());
  private String session = "/session";

  public Browser(Path directory) {
    process =
        Server.start(
            List.of(
                Programs.find("chromedriver", line -> {}).toString(), "--port=" + driver.port()),
            directory.resolve("chromedriver.log"));
    eventually(() -> driver.text("/status"));
    List<String> flags =
        new ArrayList<>(
            List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                // On a pipe the browser ends with its driver, even a killed one.
                "--remote-debugging-pipe",
                "--window-size=1360,1290",
                "--user-data-dir=" + directory.resolve("chromium")));
    if (System.getProperty("user.name").equals("root")) {
      flags.add("--no-sandbox");
    }
    Map<String, ?> wanted = Map.of("goog:chromeOptions", Map.of("args", flags));
    session +=
        "/"
            + post("", Map.of("capabilities", Map.of("alwaysMatch", wanted)))
                .at("/sessionId")
                .asString();
  }

  public void open(String url) {
    post("/url", Map.of("url", url));
  }

  /** Does what the button {@code back}, {@code forward} or {@code refresh} does. */
  void navigate(String button) {
    post("/" + button, Map.of());
  }

  String address() {
    return evaluate("location.href").asString();
  }

  /** Waits until the first element that a selector matches shows all of some texts. */
  void await(String selector, String... texts) {
    eventually(() -> assertThat(text(selector)).contains(texts));
  }

  int count(String selector) {
    return evaluate("document.querySelectorAll(" + Json.tree(selector) + ").length").asInt();
  }

  void resize(int width, int height) {
    Map<String, ?> size =
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false);
    post("/goog/cdp/execute", Map.of("cmd", "Emulation.setDeviceMetricsOverride", "params", size));
  }

  void setCookie(String name, String value) {
    post("/cookie", Map.of("cookie", Map.of("name", name, "value", value)));
  }

  /** The visible text of the first element that a selector matches. */
  String text(String selector) {
    return driver.json(session + element(selector) + "/text").path("value").asString();
  }

  void click(String selector) {
    post(element(selector) + "/click", Map.of());
  }

  /** Focuses an element and presses keys. */
  void press(String selector, String keys) {
    post(element(selector) + "/value", Map.of("text", keys));
  }

  /** The value of an expression, or what its promise gives. */
  public JsonNode evaluate(String expression) {
    return post("/execute/sync", Map.of("script", "return " + expression, "args", List.of()));
  }

  /** Errors in the console: exceptions, failed loads and breaches of the security policy. */
  List<String> errors() {
    return post("/se/log", Map.of("type", "browser")).findValuesAsString("message");
  }

  void prefer(String scheme) {
    Map<String, String> feature = Map.of("name", "prefers-color-scheme", "value", scheme);
    post(
        "/goog/cdp/execute",
        Map.of(
            "cmd", "Emulation.setEmulatedMedia", "params", Map.of("features", List.of(feature))));
  }

  /** Saves the whole page at a width, in {@code target}. */
  void screenshot(String name, int width) throws IOException {
    resize(width, 900);
    resize(width, evaluate("Math.max(900, document.documentElement.scrollHeight)").asInt());
    screenshot(Path.of("target", "live-page-" + name + ".png"));
  }

  public void screenshot(Path file) throws IOException {
    String png = driver.json(session + "/screenshot").path("value").asString();
    Files.write(file, Base64.getDecoder().decode(png));
  }

  private String element(String selector) {
    JsonNode found = post("/element", Map.of("using", "css selector", "value", selector));
    return "/element/" + found.iterator().next().asString();
  }

  private JsonNode post(String path, Map<String, ?> body) {
    var response = driver.send("POST", session + path, Json.MAPPER.writeValueAsString(body));
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return Json.MAPPER.readTree(response.body()).path("value");
  }

  @Override
  public void close() {
    try (process) {
      driver.send("DELETE", session, "");
    }
  }
}
