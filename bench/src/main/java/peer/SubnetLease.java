package peer;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.Map;

/** The same kind as Tenure's, in the SDK's terms. */
@Group("socialweb.computer")
@Version("v1alpha1")
public class SubnetLease extends CustomResource<SubnetLease.Spec, SubnetLease.Status>
    implements Namespaced {
  private static final long serialVersionUID = 1;

  /** The part of the spec that the peer reads. */
  @JsonIgnoreProperties(ignoreUnknown = true)
  public record Spec(Map<String, String> clusterRef, String purpose) {}

  /** The same fields as Tenure writes. */
  public record Status(
      String phase,
      String prefix,
      String gateway,
      String pool,
      String holderRef,
      String allocatedAt,
      Long observedGeneration,
      List<io.fabric8.kubernetes.api.model.Condition> conditions) {}
}
