package web;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.SubnetLease;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import testkit.TenureExtension;
import testkit.World;
import tools.jackson.databind.JsonNode;
import verticles.Tenure;

/** A real browser on a running operator. It leaves screenshots in {@code target}. */
@ExtendWith(TenureExtension.class)
class LivePageTest {
  private static final String MARKUP = "<img id=planted src=x>";
  private static final String SUBNETS = "[aria-label='Map of subnet/nodes']";

  @Test
  void showsLeasesAsTheyComeAndExplainsThem(World world) throws IOException {
    Tenure tenure =
        world.start(
            """
            controllers: [subnetlease, portlease]
            http: {listen: "127.0.0.1:0"}
            subnets:
              pools:
                - {name: nodes, cidr: 10.100.0.0/16, quota: 2, exclude: [10.100.240.0/20]}
                - {name: pods, cidr: "fd00:1::/48"}
            """);
    Browser browser = world.closing(new Browser(world.directory()));
    browser.open(Site.of(tenure).url());
    eventually(() -> assertThat(browser.text("#pools")).contains("0 of 256 held, 16 excluded"));
    eventually(() -> assertThat(browser.text("#troubles")).contains("Nothing is failing"));
    browser.screenshot(Path.of("target/live-page-empty.png"));

    world.create(
        "acme",
        SubnetLease.class,
        "db",
        "spec: {purpose: '" + MARKUP + "', prefix: 10.100.1.0/24}");
    eventually(() -> assertThat(browser.text("#pools")).contains("1 of 256 held"));
    browser.press(SUBNETS + " button", Browser.RIGHT);
    assertThat(browser.text("#tip")).contains("10.100.1.0/24 held", world.path("acme"), MARKUP);

    browser.press(":focus", Browser.ENTER);
    eventually(
        () ->
            assertThat(browser.text("#explain"))
                .contains("SubnetLease db", "watch of SubnetLease", "success"));
    browser.click("#explain button");

    world.create("globex", SubnetLease.class, "late", "spec: {prefix: 10.100.1.0/24}");
    world.create("globex", SubnetLease.class, "v6", "spec: {pool: pods}");
    eventually(
        () ->
            assertThat(world.get("globex", SubnetLease.class, "late").status().conditions())
                .isNotEmpty());
    String reason =
        world.get("globex", SubnetLease.class, "late").status().conditions().get(0).reason();
    eventually(() -> assertThat(browser.text("#troubles")).contains("late", reason));
    browser.click("#troubles button");
    eventually(() -> assertThat(browser.text("#explain")).contains("SubnetLease late", reason));
    browser.screenshot(Path.of("target/live-page-explain.png"));
    browser.click("#explain button");

    eventually(() -> assertThat(browser.text("#pools")).contains("1 of 65,536 held"));
    browser.click("[aria-label='Map of subnet/pods'] button:has(.held)");
    eventually(() -> assertThat(browser.text("#pools")).contains("Showing fd00:1::/57"));
    assertThat(browser.text("#bus")).contains("subnets.changes", "subnetlease", "Allocator");

    String background = "getComputedStyle(document.body).backgroundColor";
    browser.prefer("light");
    JsonNode light = browser.evaluate(background);
    browser.prefer("dark");
    assertThat(browser.evaluate(background)).isNotEqualTo(light);
    browser.screenshot(Path.of("target/live-page-dark.png"));
    assertThat(browser.evaluate("document.querySelectorAll('#planted').length").asInt()).isZero();
    assertThat(browser.errors()).isEmpty();
  }
}
