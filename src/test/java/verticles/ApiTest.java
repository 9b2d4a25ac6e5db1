package verticles;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the line around the API: {@code docs/api.txt} names each type that is part of it. */
class ApiTest {
  private static final Set<String> PACKAGES =
      Set.of("alloc", "api", "bus", "kube", "manifests", "runtime", "settings");
  private static final Set<String> OTHERS =
      Set.of(
          "verticles.Tenure",
          "verticles.TenurePage",
          "host.front.Front",
          "host.front.FrontClient",
          "host.front.FrontStatus");
  private static final JavaClasses MAIN = new ClassFileImporter().importPath("target/classes");

  @Test
  void theListNamesExactlyThePublicTypesOfTheApisPackages() throws IOException {
    assertThat(
            MAIN.stream()
                .filter(type -> type.isTopLevelClass() && isApi(type))
                .map(JavaClass::getName)
                .sorted())
        .containsExactlyElementsOf(Files.readAllLines(Path.of("docs/api.txt")));
  }

  @Test
  void noSignatureOfTheApiNamesAnInternalType() {
    Stream<String> leaks =
        MAIN.stream()
            .filter(ApiTest::isApi)
            .flatMap(
                type ->
                    exposedBy(type)
                        .filter(used -> MAIN.contain(used.getName()) && !isApi(used))
                        .map(used -> type.getName() + " exposes " + used.getName()));

    assertThat(leaks.distinct()).isEmpty();
  }

  private static Stream<JavaClass> exposedBy(JavaClass type) {
    Stream<JavaClass> supertypes =
        Stream.concat(type.getSuperclass().stream(), type.getInterfaces().stream())
            .map(JavaType::getAllInvolvedRawTypes)
            .flatMap(Set::stream);
    return Stream.concat(
        supertypes,
        type.getMembers().stream()
            .filter(member -> isVisible(member.getModifiers()))
            .map(JavaMember::getAllInvolvedRawTypes)
            .flatMap(Set::stream));
  }

  private static boolean isApi(JavaClass type) {
    return isVisible(type.getModifiers())
        && type.getEnclosingClass()
            .map(ApiTest::isApi)
            .orElse(PACKAGES.contains(type.getPackageName()) || OTHERS.contains(type.getName()));
  }

  private static boolean isVisible(Set<JavaModifier> modifiers) {
    return modifiers.contains(JavaModifier.PUBLIC) || modifiers.contains(JavaModifier.PROTECTED);
  }
}
