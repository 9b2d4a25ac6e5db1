package controllers.openbaoserver;

import host.process.ProcessState;
import openbao.client.BaoClient;
import openbao.sync.Unsealer;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one server at a moment. It is all that {@link ServerStep#next} goes by.
 *
 * @param current whether the process runs, and on the present config
 * @param seal the server's own answer, or null if it was not asked
 * @param active whether this start of the process has been active ever since it was last activated
 */
record ServerObservation(
    ProcessState process,
    boolean current,
    BaoClient.@Nullable SealStatus seal,
    Unsealer.KeyState keys,
    boolean raft,
    boolean bootstrapped,
    boolean active) {

  ServerObservation answering(BaoClient.SealStatus answer) {
    return new ServerObservation(process, current, answer, keys, raft, bootstrapped, active);
  }

  ServerObservation inactive() {
    return new ServerObservation(process, current, seal, keys, raft, bootstrapped, false);
  }

  boolean isSealed() {
    return seal != null && seal.initialized() && seal.sealed();
  }
}
