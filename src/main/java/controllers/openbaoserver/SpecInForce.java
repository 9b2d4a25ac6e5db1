package controllers.openbaoserver;

import api.OpenBaoServer;
import host.StatusException;
import java.time.Instant;
import kube.Workspace;
import openbao.spec.ServerSpec;
import org.jspecify.annotations.Nullable;

/**
 * The spec that a server runs under, until it is checked against the host again.
 *
 * @param refusal why the object's own spec was refused, in which case this is its last valid one
 * @param generation the object's generation at the check
 */
record SpecInForce(
    ServerSpec spec,
    @Nullable StatusException refusal,
    Workspace workspace,
    long generation,
    Instant until) {
  boolean holdsFor(OpenBaoServer object, Workspace in, Instant now) {
    return generation == object.generation() && workspace.equals(in) && now.isBefore(until);
  }
}
