package testkit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Marks a test, in place of {@code @Test}, that runs on a real Kubernetes control plane. It and its
 * {@code BeforeEach} methods may take a {@link World}, that world's {@code Vertx}, and a {@code
 * VertxTestContext}, which vertx-junit5's extension then awaits. It needs {@code vertx-junit5}.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@TestTemplate
@ExtendWith(Servers.class)
public @interface TenureTest {
  /** Whether it also runs on kcp. That run is skipped, visibly, unless {@code kcp} is on PATH. */
  boolean kcp() default false;
}
