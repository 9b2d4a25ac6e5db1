package controllers.openbaoserver;

import api.HostProcess;
import java.util.Set;
import openbao.client.BaoClient;
import openbao.sync.Unsealer;

/** What is to be done next to a server. On its way to Ready it meets them only in this order. */
enum ServerStep {
  REPORT_ENDED_PROCESS,
  WAIT_FOR_PROCESS,
  /** Empty storage takes anyone's init, so the listener must demand certificates again first. */
  UNDO_BOOTSTRAP,
  /** The keys belong to storage that is gone. A new init would hide the loss. */
  HALT,
  INIT,
  REPORT_LOST_KEYS,
  /** The answer to init was lost before the storage was ever unsealed, so it holds nothing. */
  SET_STORAGE_ASIDE,
  STORE_KEYS,
  UNSEAL,
  /** Wait until the server is active, and revoke the root token if it has one. */
  ACTIVATE,
  SYNC;

  /** Pure: no I/O and no clock. */
  static ServerStep next(ServerObservation seen) {
    BaoClient.SealStatus seal = seen.seal();
    if (Set.of(HostProcess.FAILED, HostProcess.STOPPED, HostProcess.LOST)
        .contains(seen.process().phase())) {
      return REPORT_ENDED_PROCESS;
    } else if (!seen.current() || seal == null) {
      return WAIT_FOR_PROCESS;
    } else if (seen.bootstrapped() && !seal.initialized()) {
      return UNDO_BOOTSTRAP;
    } else if (seen.bootstrapped() && !seal.sealed() && seen.active()) {
      return SYNC;
    } else if (seen.keys() == Unsealer.KeyState.IN_MEMORY) {
      return STORE_KEYS;
    } else if (seen.keys() == Unsealer.KeyState.STORED) {
      return !seal.initialized() ? HALT : seal.sealed() ? UNSEAL : ACTIVATE;
    } else if (!seal.initialized()) {
      return INIT;
    }
    return seen.keys() == Unsealer.KeyState.INIT_PENDING && seen.raft()
        ? SET_STORAGE_ASIDE
        : REPORT_LOST_KEYS;
  }
}
