package web;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import util.PrivateFiles;

/** Gives each test the one browser of the run, on a blank page and with an empty console. */
final class BrowserExtension implements ParameterResolver, AfterEachCallback {
  private record Shared(Browser browser, Path directory) implements AutoCloseable {
    static Shared start() {
      try {
        Path directory = Files.createTempDirectory("tenure-browser");
        return new Shared(new Browser(directory), directory);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public void close() throws IOException {
      browser.close();
      PrivateFiles.delete(directory);
    }
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == Browser.class;
  }

  @Override
  public Browser resolveParameter(ParameterContext parameter, ExtensionContext context) {
    Browser browser = browserOf(context);
    browser.resize(1360, 1290);
    return browser;
  }

  /** A route may be refused or down, as tests make it; no script may fail or break the policy. */
  @Override
  public void afterEach(ExtensionContext context) {
    Browser browser = browserOf(context);
    browser.open("about:blank");
    assertThat(browser.errors()).isEmpty();
  }

  private static Browser browserOf(ExtensionContext context) {
    return context
        .getRoot()
        .getStore(ExtensionContext.Namespace.create(Browser.class))
        .getOrComputeIfAbsent(Shared.class, key -> Shared.start(), Shared.class)
        .browser();
  }
}
