package openbao.sync;

import io.smallrye.mutiny.Uni;

/**
 * What became of an object, or of all that a guest role needs.
 *
 * @param error why it is not in place, or empty
 * @param repaired whether it had been changed by hand
 */
public record SyncResult(String error, boolean repaired) {
  static final SyncResult IN_PLACE = new SyncResult("", false);
  static final Uni<SyncResult> NOTHING_TO_DO = Uni.createFrom().item(IN_PLACE);

  public boolean failed() {
    return !error.isEmpty();
  }

  SyncResult and(SyncResult next) {
    return new SyncResult(failed() ? error : next.error, repaired || next.repaired);
  }
}
