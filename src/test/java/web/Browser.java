package web;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import plane.Programs;
import plane.Server;
import tools.jackson.databind.JsonNode;
import util.Json;

/** Headless Firefox from conda-forge, driven through geckodriver's WebDriver routes. */
public final class Browser implements AutoCloseable {
  static final String ENTER = "\ue007";
  static final String RIGHT = "\ue014";
  static final String ESCAPE = "\ue00c";

  private final Server firefox;
  private final Server geckodriver;
  private final Site driver = new Site(Server.freePort());
  private final Bidi bidi;
  private final String tab;
  private String session = "/session";

  /** Firefox is started here and not by its driver, so that it ends with this JVM. */
  public Browser(Path directory) throws IOException {
    Path program = Programs.find("FirefoxApp/firefox", System.out::println);
    Path profile = Files.createTempDirectory(directory, "firefox");
    try (InputStream preferences = Browser.class.getResourceAsStream("firefox.js")) {
      Files.copy(preferences, profile.resolve("user.js"));
    }
    firefox =
        Server.start(
            List.of(
                "env",
                "HOME=" + profile,
                "LD_LIBRARY_PATH=" + program.resolveSibling("../../lib"),
                "MOZ_CRASHREPORTER_DISABLE=1",
                // Without this, a release of Firefox ignores the preference for its settings
                // server.
                "MOZ_REMOTE_SETTINGS_DEVTOOLS=1",
                program.toString(),
                "--headless",
                "--marionette",
                "--remote-debugging-port=0",
                "--remote-allow-system-access",
                "--profile",
                profile.toString()),
            directory.resolve("firefox.log"));
    Path port = profile.resolve("MarionetteActivePort");
    firefox.awaitReady(() -> port.toFile().length() > 0);
    geckodriver =
        Server.start(
            List.of(
                Programs.find("geckodriver", System.out::println).toString(),
                "--port=" + driver.port(),
                "--connect-existing",
                "--marionette-port=" + Files.readString(port).strip()),
            directory.resolve("geckodriver.log"));
    eventually(() -> driver.text("/status"));
    JsonNode made =
        post("", Map.of("capabilities", Map.of("alwaysMatch", Map.of("webSocketUrl", true))));
    session += "/" + made.path("sessionId").asString();
    tab = driver.json(session + "/window").path("value").asString();
    bidi = new Bidi(made.at("/capabilities/webSocketUrl").asString());
    resize(1360, 1290);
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
    Map<String, ?> size = Map.of("width", width, "height", height);
    bidi.call("browsingContext.setViewport", Map.of("context", tab, "viewport", size));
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

  /** Empties a box, types a text and presses Enter. */
  void submit(String selector, String text) {
    post(element(selector) + "/clear", Map.of());
    press(selector, text + ENTER);
  }

  /** The value of an expression, or what its promise gives. */
  public JsonNode evaluate(String expression) {
    return post("/execute/sync", Map.of("script", "return " + expression, "args", List.of()));
  }

  /** New errors in the console, such as exceptions and breaches of the security policy. */
  List<String> errors() {
    return bidi.takeErrors();
  }

  void prefer(String scheme) {
    int choice = List.of("dark", "light").indexOf(scheme);
    post("/moz/context", Map.of("context", "chrome"));
    evaluate(
        "Services.prefs.setIntPref('layout.css.prefers-color-scheme.content-override', "
            + choice
            + ")");
    post("/moz/context", Map.of("context", "content"));
    String query = "matchMedia('(prefers-color-scheme: " + scheme + ")').matches";
    eventually(() -> assertThat(evaluate(query).asBoolean()).as(query).isTrue());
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
    geckodriver.close();
    List<ProcessHandle> helpers = firefox.handle().descendants().toList();
    firefox.kill();
    helpers.forEach(ProcessHandle::destroyForcibly);
  }
}
