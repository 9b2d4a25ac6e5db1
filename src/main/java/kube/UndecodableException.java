package kube;

import static java.util.Objects.requireNonNullElse;

import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.core.exc.StreamConstraintsException;
import util.Json;

/** An object does not fit its Java type. The message names the field but never its value. */
public final class UndecodableException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public UndecodableException(Key key, Class<?> type, JacksonException cause) {
    super(
        cause instanceof StreamConstraintsException
            ? "%s cannot be read: it nests more than %d levels deep".formatted(key, Json.MAX_DEPTH)
            : "%s cannot be read as a %s: %s has the wrong type"
                .formatted(key, type.getSimpleName(), field(cause)));
  }

  private static String field(JacksonException cause) {
    return cause.getPath().stream()
        .map(step -> requireNonNullElse(step.getPropertyName(), String.valueOf(step.getIndex())))
        .collect(Collectors.joining("."));
  }
}
