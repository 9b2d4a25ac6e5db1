package host.front;

import static host.front.Rig.LONG;
import static host.front.Rig.SHORT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import io.vertx.core.Future;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import settings.Address;
import tools.jackson.databind.JsonNode;
import util.PrivateFiles;

@Timeout(120)
class ControlTest {
  @TempDir Path directory;
  private Rig rig;

  @BeforeEach
  void prepare() {
    rig = new Rig(directory);
  }

  @AfterEach
  void close() throws Exception {
    rig.close();
  }

  @Test
  void answersHaveExactlyTheDocumentedFields() {
    String address = rig.start();
    assertThat(rig.raw("{\"op\":\"status\",\"later\":[1]}\n", false))
        .isEqualTo(
            """
            {"status":{"address":"%s","backend":"","generation":0,"open":{},"accepted":0,\
            "dialFailures":0,"idleClosed":0,"inherited":false,"pid":%d}}
            """
                .formatted(address, ProcessHandle.current().pid()));
    assertThat(rig.ask("{'op':'set','backend':'[::1]:1'}").at("/status/switchedAt").asString())
        .matches("[\\d-]{10}T[\\d:]{8}Z");
    JsonNode held = rig.ask("{'op':'hold','name':'a.b@c-1'}");
    assertThat(held.propertyNames()).containsExactly("status", "port");
    assertThat(held.at("/status/holds/a.b@c-1")).isEqualTo(held.get("port"));
    assertThat(rig.ask("{'op':'x'}"))
        .hasToString("{\"err\":\"apiserverfront: unknown op \\\"x\\\"\"}");
  }

  @Test
  void badRequestsGetTheirErrorAndChangeNothing() throws IOException {
    int port = Address.parse(rig.start()).port();
    String before = Files.readString(rig.stateFile);
    for (String line :
        List.of(
            "nope",
            "",
            "null",
            "[]",
            "{}",
            "{'op':'hold','name':5}",
            "{'op':'status'} x",
            "[".repeat(9999))) {
      assertThat(rig.ask(line).propertyNames()).as(line).containsExactly("err");
    }
    Stream<String> backends =
        Stream.of(
                "",
                ":80",
                "h",
                "h:",
                "h:0",
                "h:65536",
                "h:-1",
                "h:x",
                "::1:80",
                "[]:80",
                "a b:80",
                "h:80/x",
                "h:99999999999",
                "h".repeat(300) + ":80",
                "127.0.0.1:" + port,
                "localhost:" + port,
                "0.0.0.0:" + port)
            .map("{'op':'set','backend':'%s'}"::formatted);
    Stream<String> names =
        Stream.of("", "API", "a_b", "a\\n", "a".repeat(65))
            .map("{'op':'hold','name':'%s'}"::formatted);
    for (String line : Stream.concat(backends, names).toList()) {
      assertThat(rig.ask(line).propertyNames()).as(line).containsExactly("err", "status");
    }
    assertThat(rig.stateFile).hasContent(before);
  }

  @Test
  void aRequestMayHave64KibAndOnlyTheFirstCounts() {
    rig.start();
    String hold = "{\"op\":\"hold\",\"name\":\"%s\"}";
    assertThat(rig.raw("%-65537s\n".formatted(hold.formatted("big")), false)).isEmpty();
    assertThat(rig.raw(hold.formatted("cut"), true)).isEmpty();
    rig.raw("%-65536s\n".formatted(hold.formatted("fits")), false);
    rig.raw(hold.formatted("first") + "\n" + hold.formatted("second") + "\n", false);
    assertThat(rig.client.release("absent").await().holds()).containsOnlyKeys("fits", "first");
  }

  @Test
  void aSlowRequestIsClosedUnanswered() {
    rig.start(new FrontLimits(LONG, LONG, SHORT, LONG, 9, 9));
    assertThat(rig.raw("{\"op\":\"status\"}", false)).isEmpty();
  }

  @Test
  void aRestartKeepsAllAndRetakesABusyHold() throws IOException {
    FrontLimits limits = new FrontLimits(LONG, LONG, LONG, Duration.ofMillis(50), 9, 9);
    rig.start(limits);
    rig.connect(rig.backend(8));
    int port = rig.client.hold("api").await();
    assertThat(rig.client.hold("api").await()).isEqualTo(port);
    assertThat(isHeld(port)).isTrue();
    ServerSocket intended = rig.listen(port, 1);
    FrontStatus before = rig.status();

    rig.stop();
    rig.start(limits);
    assertThat(rig.status())
        .usingRecursiveComparison()
        .ignoringFields("open", "accepted")
        .isEqualTo(before);
    intended.close();
    eventually(() -> assertThat(isHeld(port)).isTrue());
    rig.listen(port, 1).close();
    assertThat(rig.client.release("api").await().holds()).isEmpty();
    assertThat(isHeld(port)).isFalse();
  }

  @Test
  void concurrentHoldsAreAllKeptUpToTheLimit() throws IOException {
    rig.start(new FrontLimits(LONG, LONG, LONG, LONG, 9, 9));
    List<Integer> ports =
        Future.all(IntStream.range(0, 18).mapToObj(i -> rig.client.hold("h" + i % 9)).toList())
            .await()
            .list();
    assertThat(Set.copyOf(ports)).hasSize(9);
    assertThat(FrontState.read(rig.stateFile).holds()).hasSize(9);
    assertThatThrownBy(() -> rig.client.hold("more").await()).hasMessageContaining("holds 9 ports");
  }

  @Test
  void aChangeThatCannotBeSavedIsNotMade() throws IOException {
    rig.start();
    rig.backend(8);
    int port = rig.client.hold("api").await();
    JsonNode before = rig.ask("{'op':'status'}").get("status");
    PrivateFiles.delete(rig.stateFile.getParent());
    Files.createFile(rig.stateFile.getParent());
    for (String line :
        List.of(
            "{'op':'set','backend':'127.0.0.1:1'}",
            "{'op':'hold','name':'b'}",
            "{'op':'release','name':'api'}")) {
      JsonNode answer = rig.ask(line);
      assertThat(answer.path("err").asString()).contains("cannot write the state file");
      assertThat(answer.get("status")).isEqualTo(before);
    }
    assertThat(isHeld(port)).isTrue();
  }

  @Test
  void onlyADeadSocketIsReplaced() throws IOException {
    Files.createDirectory(rig.socket.getParent());
    Files.writeString(rig.socket, "notes");
    assertThatThrownBy(rig::start).hasMessageContaining("is not a socket");
    Files.delete(rig.socket);
    ServerSocketChannel.open(StandardProtocolFamily.UNIX)
        .bind(UnixDomainSocketAddress.of(rig.socket))
        .close();
    String address = rig.start();
    assertThatThrownBy(rig::start).hasMessageContaining("another front answers");
    assertThat(rig.status().address()).isEqualTo(address);
  }

  @Test
  void itsFilesArePrivate() throws IOException {
    rig.start();
    for (Path file : List.of(rig.socket, rig.stateFile)) {
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
          .isEqualTo("rw-------");
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file.getParent())))
          .isEqualTo("rwx------");
    }
  }

  @Test
  void theLongestSocketPathWorksAndALongerOneIsRefused() {
    Path longest = directory.resolve("s".repeat(105 - directory.toString().length()));
    Address any = Address.parse("127.0.0.1:0");
    rig.vertx.deployVerticle(new Front(any, longest, rig.stateFile)).await();
    assertThat(new FrontClient(rig.vertx, longest).status().await().generation()).isZero();
    assertThatThrownBy(() -> new Front(any, Path.of(longest + "s"), rig.stateFile))
        .hasMessageContaining("has 107 bytes");
  }

  @Test
  void anUnreadableStateFileStopsStartUpAndIsKept() throws IOException {
    Files.createDirectory(rig.stateFile.getParent());
    for (String text :
        List.of(
            "",
            "{",
            "null",
            "{'version':2}",
            "{'address':'x'}",
            "{'backend':':80'}",
            "{'holds':{'a':0}}",
            "{'holds':{'a':null}}",
            "{'holds':{'A':1}}")) {
      Files.writeString(rig.stateFile, text.replace('\'', '"'));
      assertThatThrownBy(rig::start, text).hasMessageContaining("cannot read the state file");
      assertThat(rig.stateFile).hasContent(text.replace('\'', '"'));
    }
  }

  @Test
  void aVersion1StateFileOpensWithOrWithoutItsVersion() throws IOException {
    Path sample = Path.of("src/test/resources/stored/v1/front-state.json");
    FrontState expected =
        new FrontState(
            "127.0.0.1:6443", "127.0.0.1:7002", 2, "2027-01-02T10:00:00Z", Map.of("api", 41873L));
    assertThat(FrontState.read(sample)).isEqualTo(expected);
    expected.write(rig.stateFile);
    assertThat(Files.readString(rig.stateFile)).isEqualTo(Files.readString(sample).strip());
    Files.writeString(rig.stateFile, Files.readString(sample).replace("\"version\":1,", ""));
    assertThat(FrontState.read(rig.stateFile)).isEqualTo(expected);
  }

  private static boolean isHeld(int port) throws IOException {
    try (Socket stranger = new Socket()) {
      stranger.bind(new InetSocketAddress("127.0.0.1", port));
      return false;
    } catch (BindException e) {
      return true;
    }
  }
}
