package replicas;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import util.Buckets;
import util.Json;

class ReplicaFormatsTest {
  private static final Path SAMPLES = Path.of("src/test/resources/stored/v1/replicas");

  @Test
  void claimsOfVersionOneAreReadAndWrittenAlike() throws IOException {
    String text = Files.readString(SAMPLES.resolve("claims.json")).strip();
    var lease = Json.object();
    lease.withObject("/metadata/annotations").put(ReplicaRecord.ANNOTATION, text);

    ReplicaRecord claims = ReplicaRecord.in(lease).orElseThrow();

    assertThat(claims.buckets().get("subnetlease").stream()).containsExactly(0, 2, 9);
    assertThat(claims.text()).isEqualTo(text);
    assertThat(Stream.of("acme", "acme--shop").map(Buckets::of)).containsExactly(924, 619);
  }

  @Test
  void anIdentityOfVersionOneIsRead(@TempDir Path state) throws IOException {
    Files.copy(SAMPLES.resolve("identity"), state.resolve("identity"));

    StateLock lock = StateLock.acquire(state).orElseThrow();
    lock.release();

    assertThat(lock.identity()).isEqualTo("7d0c5a52-3b1e-4f6a-9c47-52e8d1b0a9f3");
  }
}
