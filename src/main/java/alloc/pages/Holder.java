package alloc.pages;

/**
 * A lease object, which owns its grant by uid.
 *
 * @param workspace its workspace's identity
 * @param verified whether the path in its key is proven
 * @param incarnation names this life of an unverified workspace; empty if verified or not known
 */
public record Holder(
    String workspace, String name, String uid, boolean verified, String incarnation) {
  public Holder(String workspace, String name, String uid, boolean verified) {
    this(workspace, name, uid, verified, "");
  }

  /** Whether a record that has the other needs no rewriting. Not knowing changes nothing. */
  public boolean isRecordedAs(Holder recorded) {
    return equals(recorded)
        || equals(new Holder(recorded.workspace, recorded.name, recorded.uid, recorded.verified));
  }
}
