package testkit;

import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import org.junit.platform.commons.support.AnnotationSupport;
import plane.KcpServer;

/** Runs a {@link TenureTest} once on each of its servers. */
final class Servers implements TestTemplateInvocationContextProvider {
  private record OnServer(String name, Supplier<World> worlds, boolean possible)
      implements TestTemplateInvocationContext {
    @Override
    public String getDisplayName(int index) {
      return name;
    }

    @Override
    public List<Extension> getAdditionalExtensions() {
      ExecutionCondition condition =
          context ->
              possible
                  ? ConditionEvaluationResult.enabled(name)
                  : ConditionEvaluationResult.disabled(name + " is not on PATH");
      TenureExtension tenure = new TenureExtension(worlds);
      return List.of(condition, tenure, new OnWorldsVertx(tenure, new VertxExtension()));
    }
  }

  /** vertx-junit5's extension, except that the {@code Vertx} is the one that Tenure runs on. */
  private record OnWorldsVertx(TenureExtension tenure, VertxExtension vertx)
      implements ParameterResolver, InvocationInterceptor {
    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
      return vertx.supportsParameter(parameter, context);
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
      return parameter.getParameter().getType().equals(Vertx.class)
          ? ((World) tenure.resolveParameter(parameter, context)).vertx()
          : vertx.resolveParameter(parameter, context);
    }

    @Override
    public void interceptBeforeEachMethod(
        Invocation<Void> call, ReflectiveInvocationContext<Method> method, ExtensionContext context)
        throws Throwable {
      vertx.interceptBeforeEachMethod(call, method, context);
    }

    @Override
    public void interceptTestTemplateMethod(
        Invocation<Void> call, ReflectiveInvocationContext<Method> method, ExtensionContext context)
        throws Throwable {
      vertx.interceptTestTemplateMethod(call, method, context);
    }

    @Override
    public void interceptAfterEachMethod(
        Invocation<Void> call, ReflectiveInvocationContext<Method> method, ExtensionContext context)
        throws Throwable {
      vertx.interceptAfterEachMethod(call, method, context);
    }
  }

  @Override
  public boolean supportsTestTemplate(ExtensionContext context) {
    return true;
  }

  @Override
  public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(
      ExtensionContext context) {
    OnServer kubernetes = new OnServer("kubernetes", KubernetesWorld::new, true);
    return AnnotationSupport.findAnnotation(context.getTestMethod(), TenureTest.class)
            .orElseThrow()
            .kcp()
        ? Stream.of(kubernetes, new OnServer("kcp", KcpTestWorld::onPath, KcpServer.available()))
        : Stream.of(kubernetes);
  }
}
