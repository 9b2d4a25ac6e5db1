package kube.kcp;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.util.Map;

/**
 * What a logical cluster's name stands for. A tenant can pick that name, so all of this holds only
 * for as long as one of the bindings that it was established with exists: nobody can pick their
 * uids.
 *
 * @param shard where the cluster was first seen, or has since moved with its bindings
 * @param path the verified path, or empty
 * @param workspace the uid of the Workspace object that proved the path, or empty
 * @param bindings by uid, the export of each binding that this holds for
 */
record KcpIdentity(String shard, String path, String workspace, Map<String, String> bindings) {
  KcpIdentity {
    shard = shard.intern();
    path = path.intern();
    bindings = Map.copyOf(bindings);
  }

  @JsonIgnore
  boolean isProven() {
    return !path.isEmpty();
  }
}
