package kube;

/** Tells tenants what they should notice, as Kubernetes Events. Safe from any context. */
public final class Notices {
  public Notices(Kube kube) {}

  /** Reports a refusal or failure on an object. It never fails and never holds up the caller. */
  public void warn(
      String controller,
      String export,
      Kind<?> kind,
      Stored object,
      String reason,
      String message) {}
}
