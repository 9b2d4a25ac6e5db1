package web;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.PortLease;
import api.SubnetLease;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import testkit.TenureExtension;
import testkit.World;

/**
 * A real browser on a running operator: finding one's way. It leaves screenshots in {@code target}.
 */
@ExtendWith({BrowserExtension.class, TenureExtension.class})
class LivePageTest {
  private static final String CONFIG =
      """
      controllers: [subnetlease, portlease]
      http: {listen: "127.0.0.1:0"}
      subnets:
        pools:
          - {name: nodes, cidr: 10.100.0.0/16, exclude: [10.100.240.0/20]}
          - {name: pods, cidr: "fd00:1::/48"}
      ports: {pools: [{name: web, first: 41000, last: 41255, exclude: [41100-41199]}]}
      """;
  private static final String NODES = "article[data-key='subnet/nodes']";
  private static final String PODS = "article[data-key='subnet/pods']";
  private static final String PORTS = "article[data-key='port/web']";

  /** The texts that leave their card or cell, or lie over another. */
  private static final String MISFITS =
      """
      (() => {
        const scope = document.querySelector('dialog[open]') ?? document.body;
        const walker = document.createTreeWalker(scope, NodeFilter.SHOW_TEXT);
        const lines = [], misfits = [];
        while (walker.nextNode()) {
          const node = walker.currentNode, range = new Range();
          if (!node.data.trim() || !node.parentElement.checkVisibility()) continue;
          range.selectNode(node);
          const card = node.parentElement.closest('section, header, dialog, body').getBoundingClientRect();
          const inset = node.parentElement.closest('section') ? 8 : 0;
          const list = node.parentElement.closest('.scrolls, .inspector');
          for (const line of range.getClientRects()) {
            const over = lines.some(([other, its]) => its === list
                && Math.min(line.right, other.right) - Math.max(line.left, other.left) > 2
                && Math.min(line.bottom, other.bottom) - Math.max(line.top, other.top) > 4);
            const beyond = Math.max(card.left - line.left, line.right - Math.min(card.right, innerWidth) + inset);
            // Text that ends at its card's edge may be rounded past it.
            if (over || beyond > 0.5) misfits.push(node.data);
            lines.push([line, list]);
          }
        }
        return misfits;
      })()
      """;

  private String url;

  @BeforeEach
  void start(World world) {
    url = Site.of(world.start(CONFIG)).url() + "/";
  }

  @Test
  void aViewSurvivesReloadAndBackAndCanBeSent(World world, Browser browser) {
    PageHealthTest.contend(world, "acme", 1);
    world.create("acme", SubnetLease.class, "v6", "spec: {pool: pods}");
    browser.open(url);
    browser.await(PODS, "1 of 65,536 held");
    browser.click(PODS + " button:has(.held)");
    browser.await(PODS, "Showing fd00:1::/57");
    browser.await("#troubles", "late");
    browser.click("#troubles a.name");
    browser.await("#explain", "SubnetLease late", "10.100.1.0/24", "watch of SubnetLease");
    String sent = browser.address();

    browser.navigate("refresh");
    browser.await("#explain", "SubnetLease late", "10.100.1.0/24");
    browser.navigate("back");
    eventually(() -> assertThat(browser.count("dialog[open]")).isZero());
    browser.await(PODS, "Showing fd00:1::/57");
    browser.navigate("back");
    eventually(() -> assertThat(browser.text(PODS)).contains("held").doesNotContain("Showing"));

    browser.open("about:blank");
    browser.open(sent);
    browser.await("#explain", "SubnetLease late", "10.100.1.0/24");
    world.delete("acme", SubnetLease.class, "late");
    browser.await("#explain .verdict", "gone");
    browser.press("#explain button", Browser.ESCAPE);
    eventually(() -> assertThat(browser.address()).doesNotContain("late").contains("/57"));
  }

  @Test
  void longNamesStayReadableAtEveryWidth(World world, Browser browser) throws IOException {
    String workspace = "w".repeat(61 - world.name().length());
    String name = "n".repeat(251);
    assertThat(world.workspace(workspace)).hasSize(63);
    PageHealthTest.contend(world, workspace, 1);
    world.create(workspace, SubnetLease.class, name, "spec: {prefix: 10.100.1.0/24}");
    world.create(workspace, PortLease.class, name, "spec: {port: 41000, purpose: web}");
    world.vertx().eventBus().publish("a".repeat(250), "");
    browser.open(url + "?q=www");
    browser.await("#troubles", name, "is not free");
    browser.await("#found", name, "41000");
    browser.await(PORTS, "1 of 256 held");
    browser.press(PORTS + " button", "");

    for (int width : List.of(390, 600, 800, 960, 1360)) {
      browser.screenshot("long-" + width, width);
      assertThat(browser.evaluate(MISFITS)).as("at %d px", width).isEmpty();
    }
    browser.click("#troubles tr:last-child a.name");
    browser.await("#explain", name, "is not free");
    for (int width : List.of(390, 600, 800, 960)) {
      browser.resize(width, 900);
      assertThat(browser.evaluate(MISFITS)).as("the dialog at %d px", width).isEmpty();
      browser.screenshot(Path.of("target/live-page-dialog-" + width + ".png"));
    }
  }

  @Test
  void oneBoxFindsAHolderAndFiltersWhatWaits(World world, Browser browser) throws IOException {
    world.create(
        "acme", SubnetLease.class, "db", "spec: {prefix: 10.100.26.0/24, purpose: ledger}");
    world.create("acme", PortLease.class, "shop", "spec: {port: 41026}");
    browser.open(url);
    browser.await(NODES, "1 of 256 held");
    for (int i = 0; i < 59; i++) {
      world.create("t" + i % 2, SubnetLease.class, "late-" + i, "spec: {prefix: 10.100.26.0/24}");
    }
    eventually(() -> assertThat(browser.count("#troubles tbody tr")).isEqualTo(59));
    browser.click("#troubles .chip[data-key='workspace " + world.path("t1") + "']");
    browser.await("#troubles", "29 that match, among 59");
    browser.press("body", "/late-57");
    browser.await("#troubles", "late-57", "1 that match");
    browser.navigate("back");
    browser.navigate("back");

    Map.of(
            "10.100.26.77", List.of("10.100.26.0/24", "db", world.path("acme")),
            "41026", List.of("41026", "shop"),
            "ACME", List.of("10.100.26.0/24", "41026", "Objects in no trouble"),
            "10.100.27", List.of("10.100.27.0/24 is free in the pool nodes"))
        .forEach(
            (typed, found) -> {
              browser.submit("#q", typed);
              browser.await("#found", found.toArray(String[]::new));
            });
    browser.submit("#q", "10.100.26.9");
    eventually(() -> assertThat(browser.text("#found")).contains("ledger").doesNotContain("41026"));
    browser.prefer("dark");
    browser.screenshot("search", 1360);
    browser.prefer("light");
    browser.click("#found a.name");
    browser.await("#explain", "SubnetLease db", "settled");

    world.delete("acme", PortLease.class, "shop");
    world.create("acme", PortLease.class, "heir", "spec: {port: 41026}");
    eventually(
        () ->
            assertThat(world.get("acme", PortLease.class, "heir").status().port())
                .isEqualTo(41026));
    browser.open(url + "?q=41020-41030");
    browser.await("#found", "heir");
    browser.await("#past", "Past holders", "41026", "shop", world.path("acme"));
    assertThat(browser.text("#past")).doesNotContain("heir");
  }

  /**
   * Every test ends by checking that the console has no errors, so it must be able to have some.
   */
  @Test
  void aPlantedScriptIsRefusedAndTheConsoleSaysSo(Browser browser) {
    browser.open(url);
    browser.evaluate("document.body.setAttribute('onclick', 'document.title = 1')");
    browser.evaluate("document.body.click()");
    eventually(() -> assertThat(browser.errors()).anyMatch(error -> error.contains("script-src")));
    assertThat(browser.evaluate("document.title").asString()).isNotEqualTo("1");
  }

  @Test
  void excludedPortsAreARange(Browser browser) {
    browser.open(url + "?q=41150");
    browser.await(PORTS, "100 excluded");
    browser.press(PORTS + " button[data-key='41099']", Browser.RIGHT);

    assertThat(browser.text(PORTS + " .inspector")).isEqualTo("41100-41199 excluded");
    browser.await("#found", "41100-41199");
    assertThat(new Site(URI.create(url).getPort()).json("/api/pools").findValuesAsString("value"))
        .containsExactly("10.100.240.0/20", "41100-41199");
  }

  @Test
  void aRefreshLeavesTheFocusAndTheZoomAndRenewsWhatIsPointedAt(World world, Browser browser) {
    world.create("m", SubnetLease.class, "mine", "spec: {pool: nowhere}");
    world.create("m", SubnetLease.class, "v6", "spec: {pool: pods}");
    browser.open(url + "?subnet/pods=fd00:1::/56");
    browser.await("#troubles", "mine");
    browser.await(PODS, "1 of 65,536 held");
    browser.press(NODES + " button", Browser.RIGHT);
    assertThat(browser.text(NODES + " .inspector")).isEqualTo("10.100.1.0/24 free");
    browser.press("#troubles a.name", "");

    world.create("a", SubnetLease.class, "above", "spec: {pool: nowhere}");
    world.create("a", SubnetLease.class, "db", "spec: {prefix: 10.100.1.0/24}");
    world.create("a", SubnetLease.class, "wide", "spec: {pool: pods, prefix: 'fd00:1:0:100::/60'}");

    browser.await("#troubles tbody tr", "above");
    browser.await(NODES + " .inspector", "10.100.1.0/24", "held", "db");
    assertThat(browser.text(":focus")).isEqualTo("mine");
    assertThat(browser.text(PODS)).contains("Showing fd00:1::/56");
    assertThat(
            browser
                .evaluate(
                    "[...document.querySelectorAll('article')].every(pool =>"
                        + " pool.querySelector('.inspector').getBoundingClientRect().top"
                        + " >= pool.querySelector('[role=group]').getBoundingClientRect().bottom)")
                .asBoolean())
        .as("the holders stand below the map, and cover none of it")
        .isTrue();
  }

  @Test
  void aTenantsTextStaysOneLineOfText(World world, Browser browser) {
    String forged = "<img id=planted src=x>\\n10.100.9.0 held\\u202eevil";
    world.create(
        "acme",
        SubnetLease.class,
        "db",
        "spec: {prefix: 10.100.0.0/24, purpose: \"" + forged + "\"}");
    browser.open(url + "?q=planted");
    browser.await(NODES, "1 of 256 held");
    browser.press(NODES + " button", "");

    String spelled = "<img id=planted src=x>\\u000a10.100.9.0 held\\u202eevil";
    browser.await("#found", spelled);
    assertThat(browser.text(NODES + " .inspector")).contains(spelled).hasLineCount(1);
    assertThat(browser.count("#planted")).isZero();
    assertThat(browser.evaluate("performance.getEntriesByType('resource').map(each => each.name)"))
        .isNotEmpty()
        .allMatch(loaded -> loaded.asString().startsWith(url));
  }
}
