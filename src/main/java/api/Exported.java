package api;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Names the APIExport that serves a kind on kcp, and says how its schema is generated. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface Exported {
  String APPLICATIONS = "applications";

  /**
   * Installations from before 0.2 keep the export {@code clusters}, which this stands for there.
   */
  String CLUSTERS = "clusterfronts";

  String HOST_PROCESSES = "hostprocesses";
  String COMPUTE_VMS = "computevms";

  /**
   * The reference operator's export of PolicyEngine. Where there is no export of this name, it
   * stands for {@link #APPLICATIONS}.
   */
  String POLICY = "policy";

  /** The annotation on the manifest of a shared kind. An installed one is never replaced. */
  String SHARED_ANNOTATION = Resource.GROUP + "/shared";

  String value();

  /**
   * Whether others write this kind too. Its schema then keeps unknown fields on every level.
   * Otherwise its status is atomic, which makes a write much cheaper for the API server.
   */
  boolean shared() default false;
}
