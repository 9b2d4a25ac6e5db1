package testkit;

import java.util.function.Supplier;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives each test a {@link World} of its own, in its parameters or those of its {@code BeforeEach}
 * methods. The control plane starts once per run; missing servers are installed from conda-forge.
 */
public final class TenureExtension implements ParameterResolver {
  private final Supplier<World> worlds;

  public TenureExtension() {
    this(KubernetesWorld::new);
  }

  public TenureExtension(Supplier<World> worlds) {
    this.worlds = worlds;
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return World.class.isAssignableFrom(parameter.getParameter().getType());
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    return context
        .getStore(ExtensionContext.Namespace.create(World.class))
        .getOrComputeIfAbsent(World.class, key -> worlds.get());
  }
}
