package verticles;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.util.List;
import org.junit.jupiter.api.Test;

class LayersTest {
  private static final List<String> ORDER =
      List.of(
          "util",
          "api",
          "settings",
          "metrics",
          "alloc",
          "bus",
          "kube",
          "ledger",
          "runtime",
          "host",
          "openbao",
          "controllers",
          "web",
          "verticles",
          "cli");
  private static final JavaClasses MAIN = new ClassFileImporter().importPath("target/classes");

  @Test
  void aPackageUsesOnlyThoseBeforeIt() {
    assertThat(MAIN)
        .isNotEmpty()
        .allMatch(type -> ORDER.contains(type.getPackageName().split("\\.")[0]));
    for (int layer = 1; layer < ORDER.size(); layer++) {
      noClasses()
          .that()
          .resideInAnyPackage(
              ORDER.stream().limit(layer).map(name -> name + "..").toArray(String[]::new))
          .should()
          .dependOnClassesThat()
          .resideInAPackage(ORDER.get(layer) + "..")
          .check(MAIN);
    }
  }

  @Test
  void onlyTheCommandTakesOverTheProcess() {
    noClasses()
        .that()
        .resideOutsideOfPackage("cli..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("picocli..", "ch.qos.logback..")
        .orShould()
        .callMethod(System.class, "exit", int.class)
        .orShould()
        .callMethod(System.class, "setProperty", String.class, String.class)
        .orShould()
        .callMethod(Vertx.class, "vertx")
        .orShould()
        .callMethod(Vertx.class, "vertx", VertxOptions.class)
        .check(MAIN);
  }
}
