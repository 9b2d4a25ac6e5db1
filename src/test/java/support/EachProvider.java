package support;

import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;

/** The providers behind {@link OnEachProvider}. {@code -Dprovider=NAME} picks one. */
final class EachProvider implements TestTemplateInvocationContextProvider {
  private record Invocation(String provider, Supplier<World> worlds)
      implements TestTemplateInvocationContext {
    @Override
    public String getDisplayName(int index) {
      return provider;
    }

    @Override
    public List<Extension> getAdditionalExtensions() {
      return List.of(new TenureExtension(worlds));
    }
  }

  @Override
  public boolean supportsTestTemplate(ExtensionContext context) {
    return true;
  }

  @Override
  public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(
      ExtensionContext context) {
    return Stream.of(new Invocation("kubernetes", KubernetesWorld::new))
        .filter(each -> each.provider().equals(System.getProperty("provider", each.provider())))
        .map(TestTemplateInvocationContext.class::cast);
  }
}
