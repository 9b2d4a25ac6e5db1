package util;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PrivateFilesTest {
  @Test
  void aWriteIsPrivateAndReplacesALinkInsteadOfFollowingIt(@TempDir Path root) throws IOException {
    Path outside = Files.writeString(root.resolve("outside"), "kept");
    Path file =
        Files.createSymbolicLink(
            PrivateFiles.directory(root.resolve("a/b")).resolve("file"), outside);

    PrivateFiles.write(file, new byte[] {1});

    assertThat(outside).hasContent("kept");
    assertThat(file).hasBinaryContent(new byte[] {1});
    assertThat(root.resolve("a/b").toFile().list()).containsExactly("file");
    assertThat(Files.getPosixFilePermissions(file))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    assertThat(Files.getPosixFilePermissions(root.resolve("a")))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
  }

  @Test
  void deletingFollowsNoLinkEvenAtTheTop(@TempDir Path root) throws IOException {
    PrivateFiles.write(root.resolve("outside/file"), new byte[0]);
    Files.createSymbolicLink(
        PrivateFiles.directory(root.resolve("tree")).resolve("link"), root.resolve("outside"));
    Files.createSymbolicLink(root.resolve("link"), root.resolve("outside"));

    PrivateFiles.delete(root.resolve("tree"));
    PrivateFiles.delete(root.resolve("link"));
    PrivateFiles.delete(root.resolve("absent"));

    assertThat(root.toFile().list()).containsExactly("outside");
    assertThat(root.resolve("outside/file")).exists();
  }
}
