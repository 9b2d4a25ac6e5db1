package kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class AllowanceTest {
  private final Allowance allowance =
      new Allowance((cluster, namespace, name) -> Key.of(namespace, name), "configmaps");

  @Test
  void aFullWorkspaceWithholdsOnlyItsOwnObjectsAndOnlyWhileItIsFull() {
    Stored first = allowance.admit(object("full", 31));
    Stored withheld = allowance.admit(object("full", 2));

    assertThatThrownBy(() -> withheld.as(Object.class)).hasMessageContaining("more than 32 MiB");
    assertThat(List.of(withheld.size(), withheld.uid())).containsExactly(0, "uid");
    assertThat(allowance.admit(object("other", 2)).size()).isPositive();
    allowance.release(withheld);
    assertThat(allowance.admit(object("full", 2)).size()).isZero();
    allowance.release(first);
    assertThat(allowance.admit(object("full", 32)).size()).isPositive();
  }

  @Test
  void theHomeNamespaceIsNotLimited() {
    Stored huge = object("home", 33);

    assertThat(new Allowance(Keying.VERBATIM, "configmaps").admit(huge)).isSameAs(huge);
  }

  private static Stored object(String workspace, int mebibytes) {
    return new Stored(Key.of(workspace, "x"), "uid", "1", 1, false, new byte[mebibytes << 20]);
  }
}
