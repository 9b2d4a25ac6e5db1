package settings;

import org.jspecify.annotations.Nullable;

/**
 * The {@code http} section.
 *
 * @param listen where probes, metrics and the live page are served. Unset, the command uses {@link
 *     #COMMAND_DEFAULT} and an embedded Tenure opens no port.
 */
public record HttpSettings(@Nullable Address listen) {
  public static final Address COMMAND_DEFAULT = new Address("127.0.0.1", 8080);
}
