package verticles;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.net.InetAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import util.VertxInternals;

class LayersTest {
  /** A package that is not named here counts as its parent. */
  private static final List<String> ORDER =
      List.of(
          ("util api settings kube alloc bus metrics.history metrics alloc.values alloc.pages"
                  + " alloc.policy alloc.recovery alloc.engine bus.transport kube.client kube.watch kube.workspaces kube.kcp"
                  + " replicas ledger.store ledger runtime manifests host openbao controllers web verticles plane cli")
              .split(" "));

  private static final JavaClasses MAIN = new ClassFileImporter().importPath("target/classes");

  @Test
  void aPackageUsesOnlyThoseBeforeIt() {
    assertThat(MAIN).isNotEmpty().allMatch(type -> layerOf(type) >= 0);
    assertThat(
            MAIN.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(use -> layerOf(use.getTargetClass()) > layerOf(use.getOriginClass()))
                .map(Dependency::getDescription))
        .isEmpty();
  }

  @Test
  void oneClassUsesTheInternalsOfVertx() {
    noClasses()
        .that()
        .doNotBelongToAnyOf(VertxInternals.class)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.vertx..impl..", "io.vertx..internal..")
        .check(MAIN);
  }

  @Test
  void whatRunsOnlyOnEventLoopsNeitherWaitsNorTouchesFiles() {
    noClasses()
        .that()
        .resideInAnyPackage(
            "runtime..",
            "bus..",
            "alloc..",
            "metrics..",
            "kube.watch",
            "kube.workspaces",
            "kube.kcp",
            "controllers..",
            "verticles")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(
            Files.class,
            FileChannel.class,
            ProcessBuilder.class,
            InetAddress.class,
            CompletableFuture.class)
        .check(MAIN);
    noClasses()
        .that()
        .resideOutsideOfPackages("cli..", "plane..")
        .should()
        .callMethodWhere(target(nameMatching("await|sleep|toIterable|toStream")))
        .check(MAIN);
  }

  @Test
  void noTwoTopLevelTypesShareAName() {
    assertThat(MAIN.stream().filter(JavaClass::isTopLevelClass).map(JavaClass::getSimpleName))
        .filteredOn(name -> !name.equals("package-info"))
        .doesNotHaveDuplicates();
  }

  @Test
  void theTestKitNeedsNoCommand() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("cli..", "support..", "standin..")
        .check(new ClassFileImporter().importPackages("testkit"));
  }

  /** Negative for a library's type. */
  private static int layerOf(JavaClass type) {
    String name = type.getBaseComponentType().getPackageName();
    return ORDER.indexOf(ORDER.contains(name) ? name : name.split("\\.")[0]);
  }

  @Test
  void onlyTheCommandTakesOverTheProcess() {
    noClasses()
        .that()
        .resideOutsideOfPackages("cli..", "plane")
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
