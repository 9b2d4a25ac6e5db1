package openbao.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static testkit.World.eventually;

import io.smallrye.mutiny.subscription.Cancellable;
import java.io.IOException;
import java.nio.file.Path;
import openbao.LocalServer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Against a server that sends the start of an answer and then nothing. */
class BaoClientTest {
  private LocalServer server;

  @BeforeEach
  void stall(@TempDir Path directory) throws IOException {
    server = new LocalServer(directory);
    server.refusals.put("GET sys/seal-status", LocalServer.STALL);
  }

  @AfterEach
  void close() {
    server.close();
  }

  @Test
  void theDeadlineCoversTheBody() {
    BaoClient client = server.client("{requestTimeout: 2s}");

    assertThatThrownBy(() -> server.run(client::sealStatus)).hasMessageContaining("no answer");
    eventually(() -> assertThat(server.stalled).hasValue(0));
  }

  @Test
  void anAnswerPastTheLimitIsNotRead() {
    server.refusals.put("GET sys/seal-status", LocalServer.FLOOD);
    assertThatThrownBy(() -> server.run(server.client::sealStatus))
        .hasMessageContaining("larger than 2 MiB");
  }

  @Test
  void cancellingEndsTheRequest() {
    BaoClient client = server.client("{requestTimeout: 1h}");
    Cancellable request = client.sealStatus().subscribe().with(sealStatus -> {});
    eventually(() -> assertThat(server.stalled).hasValue(1));

    request.cancel();

    eventually(() -> assertThat(server.stalled).hasValue(0));
  }
}
