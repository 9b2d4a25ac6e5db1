package host.cgroup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserDefinedFileAttributeView;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CgroupsTest {
  @Test
  void onlyTheMarkedParentOfTheOperatorsCgroupCountsAsDelegated(@TempDir Path mount)
      throws IOException {
    Path unit = Files.createDirectories(mount.resolve("tenure.service/operator")).getParent();
    List<String> below = List.of("4:memory:/other/x", "0::/tenure.service/operator");
    assertThat(Cgroups.delegated(mount, below)).isEmpty();
    Files.getFileAttributeView(unit, UserDefinedFileAttributeView.class)
        .write("delegate", UTF_8.encode("1"));
    assertThat(Cgroups.delegated(mount, below)).contains(unit);
    assertThat(Cgroups.delegated(mount, List.of("0::/tenure.service"))).isEmpty();
    assertThat(Cgroups.delegated(mount, List.of("0::/"))).isEmpty();
  }

  @Test
  void aFolderThatIsNoCgroupIsLeftAloneAndLimitsNothing(@TempDir Path folder) {
    assertThat(new Cgroups(folder).confine("a", 4242, 1 << 30, 100)).isFalse();
    assertThat(folder).isEmptyDirectory();
  }
}
