package support;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs a test, which takes a {@link KcpWorld}, on kcp's stand-in and on a real kcp with two shards.
 * The second is skipped unless kcp's {@code sharded-test-server} and its programs are on PATH.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@TestTemplate
@ExtendWith(EachProvider.class)
public @interface OnTwoShards {}
