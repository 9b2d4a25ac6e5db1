package support;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import plane.KcpServer;
import testkit.KubernetesWorld;
import testkit.TenureExtension;
import testkit.World;

/**
 * The worlds behind {@link OnEachProvider} and {@link OnEachKcp}. {@code -Dprovider=NAME} picks one
 * of {@code kubernetes}, {@code kcp} (the stand-in) and {@code real-kcp}.
 */
final class EachProvider implements TestTemplateInvocationContextProvider {
  private record Invocation(String provider, Supplier<World> worlds, boolean possible)
      implements TestTemplateInvocationContext {
    @Override
    public String getDisplayName(int index) {
      return provider;
    }

    @Override
    public List<Extension> getAdditionalExtensions() {
      ExecutionCondition condition =
          context ->
              possible
                  ? ConditionEvaluationResult.enabled(provider)
                  : ConditionEvaluationResult.disabled("kcp's programs are not on PATH");
      return List.of(condition, new TenureExtension(worlds));
    }
  }

  @Override
  public boolean supportsTestTemplate(ExtensionContext context) {
    return true;
  }

  @Override
  public boolean mayReturnZeroTestTemplateInvocationContexts(ExtensionContext context) {
    return System.getProperty("provider", "").equals("kubernetes");
  }

  @Override
  public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(
      ExtensionContext context) {
    boolean sharded = context.getRequiredTestMethod().isAnnotationPresent(OnTwoShards.class);
    boolean onlyKcp =
        sharded || context.getRequiredTestMethod().isAnnotationPresent(OnEachKcp.class);
    List<Invocation> all = new ArrayList<>();
    if (!onlyKcp) {
      all.add(new Invocation("kubernetes", KubernetesWorld::new, true));
    }
    all.add(new Invocation("kcp", KcpWorld::onStandIn, true));
    if (sharded) {
      all.add(new Invocation("real-kcp", () -> onShards(context), RealShards.available()));
    } else if (onlyKcp || KcpServer.available()) {
      all.add(new Invocation("real-kcp", KcpWorld::onRealKcp, KcpServer.available()));
    }
    return all.stream()
        .filter(each -> each.provider().equals(System.getProperty("provider", each.provider())))
        .map(TestTemplateInvocationContext.class::cast);
  }

  /**
   * The shards last as long as the test's class. They start while parameters are resolved, which no
   * timeout covers, so a test does not fail for having waited for another's shards.
   */
  private static World onShards(ExtensionContext template) {
    return KcpWorld.on(
        template
            .getParent()
            .orElseThrow()
            .getStore(ExtensionContext.Namespace.GLOBAL)
            .getOrComputeIfAbsent(RealShards.class, key -> RealShards.open(), RealShards.class));
  }
}
