package kube.kcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KcpClustersTest implements KcpClusters.Context {
  private final Map<String, String> slices = new HashMap<>(Map.of("one", "old", "two", "old"));
  private final KcpClusters clusters = new KcpClusters(this);

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aClusterTakesItsShardsNewAddressOnlyWithItsLastExport(boolean stillBound) {
    clusters.bound("c", binding("one", "old"));
    clusters.bound("c", binding("two", "old"));
    clusters.open();
    clusters.settle();

    slices.put("one", "new");
    clusters.bound("c", binding("one", "new"));
    clusters.settle();
    assertThat(clusters.of("c").identity().shard()).isEqualTo("old");

    slices.put("two", "new");
    if (stillBound) {
      clusters.bound("c", binding("two", "new"));
    }
    clusters.reviewAll();
    clusters.settle();
    assertThat(clusters.of("c").identity().shard()).isEqualTo("new");
    assertThat(clusters.of("c").bindings()).hasSize(stillBound ? 2 : 1);
  }

  private static KcpBinding binding(String export, String shard) {
    return new KcpBinding(
        export, shard, export + "-uid", 1, true, false, "root:c", false, Map.of());
  }

  @Override
  public boolean knowsBindings(String export, String shard) {
    return true;
  }

  @Override
  public boolean isCurrent(String export, String shard) {
    return shard.equals(slices.get(export));
  }

  @Override
  public boolean mayBeAt(String shardName, String address) {
    return true;
  }

  @Override
  public void verify(String cluster, String hint) {}

  @Override
  public void identityChanged(String cluster, KcpIdentity before, KcpIdentity after) {}

  @Override
  public void engaged(String cluster, Set<String> exports) {}

  @Override
  public void nodeChanged(String path, KcpTree.Child child) {}

  @Override
  public void duplicate(String cluster, String ignoredShard) {}
}
