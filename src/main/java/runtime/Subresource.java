package runtime;

import io.smallrye.mutiny.Uni;

/**
 * A subresource of one object. Its calls behave as those of the {@link Request} that gave it, and
 * always go to the server. kcp serves controllers none but {@code status}.
 */
public interface Subresource {
  /** Reads it as the given type, such as fabric8's {@code Scale}. */
  <S> Uni<S> get(Class<S> type);

  /** Sends a merge patch, as {@link Request#patch} does. */
  Uni<Void> patch(Object patch);

  /** Posts a body, such as a {@code TokenRequest}, and reads the answer as the given type. */
  <S> Uni<S> create(Object body, Class<S> answerType);
}
