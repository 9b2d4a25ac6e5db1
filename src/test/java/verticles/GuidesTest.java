package verticles;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.PortLease;
import api.SubnetLease;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kube.Key;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import runtime.Outcome;
import runtime.Watch;
import testkit.TenureExtension;
import testkit.World;
import util.PrivateFiles;

/** Keeps the guides true to the code. */
class GuidesTest {
  private static final Pattern SNIPPET = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);
  private static final Pattern LINK = Pattern.compile("]\\((?!http)([^)#]*)(?:#([^)]+))?\\)");
  private static final Pattern TEST_NAME = Pattern.compile("`(\\w+Test)\\.(\\w+)`");

  @ParameterizedTest
  @ValueSource(strings = {"docs/embedding.md", "docs/controllers.md"})
  void everySnippetIsCompiledCode(String page) throws IOException {
    List<String> sources = new ArrayList<>();
    for (Path file :
        javaFiles("examples/embedded/src", "examples/operators/src", "src/test/java/verticles")) {
      sources.add(squeezed(Files.readString(file)));
    }
    assertThat(
            SNIPPET.matcher(Files.readString(Path.of(page))).results().map(match -> match.group(1)))
        .isNotEmpty()
        .allMatch(snippet -> sources.stream().anyMatch(code -> code.contains(squeezed(snippet))));
  }

  @Test
  void everyLinkLeadsToAFileAndAHeading() throws IOException {
    List<Path> pages = new ArrayList<>(PrivateFiles.list(Path.of("docs")));
    Stream.of("README.md", "CHANGELOG.md", "CONTRIBUTING.md").map(Path::of).forEach(pages::add);
    pages.removeIf(page -> !page.toString().endsWith(".md"));
    List<String> broken = new ArrayList<>();
    for (Path page : pages) {
      for (MatchResult link : LINK.matcher(Files.readString(page)).results().toList()) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        if (!Files.exists(target)
            || (link.group(2) != null && !anchors(target).contains(link.group(2)))) {
          broken.add(page + " " + link.group());
        }
      }
    }
    assertThat(broken).isEmpty();
  }

  private static List<String> anchors(Path page) throws IOException {
    return Files.readAllLines(page).stream()
        .filter(line -> line.startsWith("#"))
        .map(
            line ->
                line.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").strip().replace(' ', '-'))
        .toList();
  }

  @Test
  void theComparisonNamesTestsThatExist() throws IOException {
    List<Path> tests = javaFiles("src/test/java");
    assertThat(TEST_NAME.matcher(Files.readString(Path.of("docs/comparison.md"))).results())
        .isNotEmpty()
        .allSatisfy(
            name ->
                assertThat(tests)
                    .filteredOn(file -> file.endsWith(name.group(1) + ".java"))
                    .anySatisfy(
                        file ->
                            assertThat(file).content().contains("void " + name.group(2) + "(")));
  }

  @Test
  @ExtendWith(TenureExtension.class)
  void theIndexSnippetCounts(World world) {
    Tenure tenure = world.tenure("controllers: []");
    Map<Key, Integer> counts = new ConcurrentHashMap<>();

    Watch<SubnetLease> subnets =
        Watch.of(SubnetLease.class)
            .index("purpose", subnet -> List.of(purposeOf(subnet)))
            .map((subnet, workspace) -> List.of(Key.named(purposeOf(subnet))));

    tenure
        .controller("census", PortLease.class)
        .watches(subnets)
        .reconcile(
            (port, request) -> {
              int count = request.cache().byIndex(SubnetLease.class, "purpose", port.name()).size();
              counts.put(request.key(), count);
              return Uni.createFrom().item(Outcome.DONE);
            });

    world.create("acme", PortLease.class, "db", "");
    world.start(tenure);
    world.create("acme", SubnetLease.class, "one", "spec: {purpose: db}");
    eventually(() -> assertThat(counts.values()).containsExactly(1));
  }

  private static String purposeOf(SubnetLease subnet) {
    return Optional.ofNullable(subnet.spec()).map(SubnetLease.Spec::purpose).orElse("");
  }

  private static String squeezed(String code) {
    return code.replaceAll("\\s", "");
  }

  private static List<Path> javaFiles(String... folders) throws IOException {
    List<Path> found = new ArrayList<>();
    for (String folder : folders) {
      try (Stream<Path> files = Files.walk(Path.of(folder))) {
        files.filter(file -> file.toString().endsWith(".java")).forEach(found::add);
      }
    }
    return found;
  }
}
