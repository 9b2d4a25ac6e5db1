package kube.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Calls a server as Tenure does. */
final class Callers {
  private Callers() {}

  static ApiClient client(Vertx vertx, Connection connection) {
    return new ApiClient(
        vertx,
        connection,
        vertx.createSharedWorkerExecutor("callers", 2),
        Duration.ofSeconds(30),
        (method, host, code) -> {});
  }

  static String call(ApiClient api, HttpMethod method) {
    return new String(api.send(method, api.server() + "/who", null).await().indefinitely(), UTF_8);
  }

  static String kubeconfig(String cluster, String user) {
    return """
        current-context: c
        contexts: [{name: c, context: {cluster: c, user: u}}]
        clusters: [{name: c, cluster: {%s}}]
        users: [{name: u, user: {%s}}]
        """
        .formatted(cluster, user);
  }

  /**
   * A plugin that runs its first argument, in which {@code token} and {@code info} are commands.
   */
  static void writePlugin(Path directory) throws IOException {
    Files.writeString(
            directory.resolve("plugin"),
            """
            #!/bin/sh
            V=v1
            token() {
              printf '{"apiVersion":"client.authentication.k8s.io/%s","kind":"ExecCredential",' $V
              printf '"status":{"token":"%s"%s}}' "$1" "$MORE"
            }
            info() { echo "$KUBERNETES_EXEC_INFO" | tr -d ' ' | tr '{},' '\\n' | sort | tr -d '\\n' | sed 's/"/\\\\"/g'; }
            eval "$1"
            """)
        .toFile()
        .setExecutable(true);
  }
}
