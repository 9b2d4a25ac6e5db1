package controllers.childapplication;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TargetTest {
  private static final String OWN = "root:acme";

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          '', '',   !,               !,               !,  spec.networkRef.name is required
          n,  '',   !,               !,               !,  spec.app is required
          n,  Shop, !,               !,               !,  spec.app must be a DNS label
          n,  a:b,  '',              '',              '', spec.app must be a DNS label
          n,  shop, !,               !,               !,  spec.placement must be a workspace path
          n,  shop, root:acme:,      '',              '', spec.placement must be a workspace path
          n,  shop, root:acme:..:x,  '',              '', spec.placement must be a workspace path
          n,  shop, root:other:shop, root:acme:y,     !,  spec.placement must be below root:acme
          n,  shop, root:acme2:shop, '',              '', spec.placement must be below root:acme
          n,  shop, root:acme,       '',              '', spec.placement must be below root:acme
          n,  shop, '',              root:other:shop, !,  the network's status.apps[].workspace must be a path below root:acme
          n,  shop, '',              root:acme2:shop, '', the network's status.apps[].workspace must be a path below root:acme
          n,  shop, '',              root:acme,       '', the network's status.apps[].workspace must be a path below root:acme
          n,  shop, '',              root:acme:X,     '', the network's status.apps[].workspace must be a path below root:acme
          n,  shop, '',              edge,            '', the network's status.apps[].workspace must be a path below root:acme
          n,  shop, '',              '',              a:b, the network's status.apps[].instance must be a DNS label
          n,  shop, edge,            root:acme:y:z,   i1,
          """)
  void theFirstFaultIsNamed(
      String network,
      String app,
      String placement,
      String workspace,
      String instance,
      String fault) {
    Network.Entry entry = new Network.Entry(workspace, instance, List.of());

    assertThat(new Target(network, app, placement).fault(OWN, entry)).isEqualTo(fault);
  }

  @Test
  void namesAndPathsHaveALongestForm() {
    String longest = OWN + ":a".repeat(506) + ":bb";

    assertThat(longest).hasSize(1024);
    assertThat(new Target("n", "a".repeat(63), longest).fault(OWN, Network.Entry.NONE)).isNull();
    assertThat(new Target("n", "a".repeat(64), "").fault(OWN, Network.Entry.NONE))
        .isEqualTo("spec.app must be a DNS label");
    assertThat(new Target("n", "a", longest + "b").fault(OWN, Network.Entry.NONE))
        .isEqualTo("spec.placement must be a workspace path");
  }
}
