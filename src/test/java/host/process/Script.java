package host.process;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import util.PrivateFiles;

/**
 * The program that tests supervise. Its first argument is a mode and its second a tag. Each start
 * adds its pid to the tag's file, which is how a test knows what ran without asking Tenure.
 */
public final class Script {
  private static final String TEXT =
      """
      #!/bin/sh
      at="${0%/*}/$2"
      started() { echo $$ >> "$at.starts"; }
      case $1 in
        idle) started; exec sleep 600 ;;
        exit) started; exit "$(cat "$at.code")" ;;
        stubborn) trap '' TERM; sleep 600 & echo $! >> "$at.helpers"; started; wait ;;
        orphan) sleep 600 & echo $! >> "$at.helpers"; started ;;
        trap) for s in INT QUIT TERM; do trap "echo $s > '$at.signal'; exit 0" $s; done
              sleep 600 & started; wait ;;
        spill) seq 10001 12000 | tr -d '\\n' > "$at.text"; cat "$at.text"; started; exec sleep 600 ;;
        alone) for pid in $(cat "$at.starts"); do
                 [ -d /proc/$pid ] && echo $pid >> "$at.overlaps"
               done
               started; exec sleep 600 ;;
        serve) started; exec "$JAVA" -Xmx32m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \\
                 -cp "$CLASSES" host.process.AnsweringServer "$at.code" ;;
      esac
      """;

  private final Path directory;

  public Script(Path directory) throws IOException {
    this.directory = directory;
    Files.writeString(path(), TEXT);
    Files.setPosixFilePermissions(path(), PosixFilePermissions.fromString("rwx------"));
  }

  public Path path() {
    return directory.resolve("program");
  }

  public Path file(String name) {
    return directory.resolve(name);
  }

  /** Sets the code that the tag exits with, or answers requests with. */
  public void code(String tag, int code) throws IOException {
    PrivateFiles.write(
        file(tag + ".code"), Integer.toString(code).getBytes(StandardCharsets.UTF_8));
  }

  public List<Long> starts(String tag) throws IOException {
    return pids(tag + ".starts");
  }

  public List<Long> pids(String name) throws IOException {
    return Files.exists(file(name))
        ? Files.readAllLines(file(name)).stream().map(Long::valueOf).toList()
        : List.of();
  }

  /** Waits for the nth start, counting from 1, and returns its pid. */
  public long awaitStart(String tag, int nth) throws IOException {
    eventually(() -> assertThat(starts(tag)).hasSizeGreaterThanOrEqualTo(nth));
    return starts(tag).get(nth - 1);
  }

  public static boolean alive(long pid) throws IOException {
    return Proc.stat(pid).filter(stat -> !stat.zombie()).isPresent();
  }

  public static void awaitEnd(long pid) {
    eventually(() -> assertThat(alive(pid)).as("pid %d is alive", pid).isFalse());
  }
}
