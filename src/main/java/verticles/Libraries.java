package verticles;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Optional;

/** Checks the versions that an application has chosen, before a class is found to be missing. */
final class Libraries {
  private Libraries() {}

  /** Why Tenure cannot run on this class path; empty if it can. It needs no class that may lack. */
  static Optional<String> problem() {
    if (!has("io.vertx.core.Deployable")) {
      return Optional.of(
          "Tenure needs Vert.x 5.0 or later, and the application has " + vertxVersion());
    } else if (!has("com.fasterxml.jackson.annotation.JsonSerializeAs")) {
      return Optional.of(
          "Tenure needs jackson-annotations 2.21 or later, and the application has "
              + JsonProperty.class.getPackage().getImplementationVersion()
              + "; name the newer one in your dependencyManagement, since older Jacksons accept it");
    }
    return Optional.empty();
  }

  static boolean has(String type) {
    try {
      Class.forName(type, false, Libraries.class.getClassLoader());
      return true;
    } catch (ClassNotFoundException e) {
      return false;
    }
  }

  private static String vertxVersion() {
    try (InputStream text = Vertx.class.getResourceAsStream("/META-INF/vertx/vertx-version.txt")) {
      return text == null ? "an older one" : new String(text.readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
