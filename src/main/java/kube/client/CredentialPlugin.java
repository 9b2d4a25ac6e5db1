package kube.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import settings.text.Durations;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** Runs a kubeconfig's {@code exec} plugin by client-go's protocol. It blocks. */
final class CredentialPlugin {
  private static final String GROUP = "client.authentication.k8s.io/";
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final int MAX_OUTPUT = 1 << 20;

  private final KubeconfigEntry exec;
  private final String version;
  private final ProcessBuilder process;

  /** Refuses what can never work. */
  CredentialPlugin(Kubeconfig config) {
    exec = config.user().part("exec");
    version = exec.text("apiVersion");
    exec.check(
        version.matches(GROUP + "v1(beta1)?"), "apiVersion must be " + GROUP + "v1 or v1beta1");
    String mode = exec.text("interactiveMode");
    exec.check(
        mode.matches("Never|IfAvailable") || (mode.isEmpty() && version.endsWith("beta1")),
        "interactiveMode must be Never or IfAvailable, as Tenure gives a plugin no terminal");
    List<String> command = new ArrayList<>(List.of(executable(config.environment())));
    exec.list("args").forEach(argument -> command.add(argument.asString("")));
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
    process.environment().putAll(config.environment());
    for (JsonNode variable : exec.list("env")) {
      String name = variable.path("name").asString("");
      exec.check(name.matches("[^=\\x00]+"), "each item of env needs a name");
      process.environment().put(name, variable.path("value").asString(""));
    }
    process.environment().put("KUBERNETES_EXEC_INFO", info(config.cluster()).toString());
  }

  Credential run() throws Credential.UnavailableException {
    JsonNode answer;
    try {
      answer = Json.MAPPER.readTree(output());
    } catch (IOException e) {
      throw failure("cannot be run: " + e.getMessage());
    } catch (JacksonException quotesSecrets) {
      throw failure("printed something that is not JSON");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failure("was interrupted");
    }
    try {
      return read(new KubeconfigEntry("its answer", answer, exec.folder()));
    } catch (IllegalArgumentException e) {
      throw failure("gave nothing usable: " + e.getMessage());
    }
  }

  private Credential read(KubeconfigEntry answer) {
    answer.check(answer.text("apiVersion").equals(version), "apiVersion must be " + version);
    answer.check(answer.text("kind").matches("ExecCredential|"), "kind must be ExecCredential");
    KubeconfigEntry status = answer.part("status");
    String certificate = status.text("clientCertificateData");
    String key = status.text("clientKeyData");
    status.check(
        certificate.isEmpty() == key.isEmpty(),
        "clientCertificateData and clientKeyData go together");
    status.check(status.has("token") || !key.isEmpty(), "there is no token and no certificate");
    Instant expiry =
        key.isEmpty() ? Instant.MAX : new ClientIdentity(certificate, key, status).expiry();
    if (status.has("expirationTimestamp")) {
      try {
        expiry =
            Collections.min(List.of(expiry, Instant.parse(status.text("expirationTimestamp"))));
      } catch (DateTimeParseException e) {
        throw status.refusal("expirationTimestamp is no time");
      }
    }
    Instant renewAt =
        expiry.equals(Instant.MAX)
            ? expiry
            : expiry.minus(Duration.between(Instant.now(), expiry).abs().dividedBy(5));
    return new Credential(
        Credential.bearer(status.text("token").strip(), status), certificate, key, renewAt);
  }

  /** It never waits for the end of the stream, which a plugin's background child may keep open. */
  private byte[] output()
      throws IOException, InterruptedException, Credential.UnavailableException {
    Process running = process.start();
    Instant deadline = Instant.now().plus(TIMEOUT);
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    try (InputStream stream = running.getInputStream()) {
      running.getOutputStream().close();
      for (boolean ended = false; !ended; ) {
        ended = running.waitFor(10, TimeUnit.MILLISECONDS);
        output.write(stream.readNBytes(stream.available()));
        if (output.size() > MAX_OUTPUT) {
          throw failure("printed more than 1 MiB");
        } else if (!ended && Instant.now().isAfter(deadline)) {
          throw failure("gave no answer in " + Durations.format(TIMEOUT));
        }
      }
    } finally {
      running.descendants().forEach(ProcessHandle::destroyForcibly);
      running.destroyForcibly();
    }
    if (running.exitValue() != 0) {
      throw failure("exited with code " + running.exitValue());
    }
    return output.toByteArray();
  }

  private String executable(Map<String, String> environment) {
    String command = exec.text("command");
    exec.check(!command.isEmpty(), "command is missing");
    Stream<Path> folders =
        command.contains("/")
            ? Stream.of(exec.folder())
            : Stream.of(environment.getOrDefault("PATH", "").split(File.pathSeparator, -1))
                .map(Path::of)
                .filter(Path::isAbsolute);
    String hint = exec.text("installHint").replaceAll("[\\p{Cntrl}\\s]+", " ").strip();
    return folders
        .map(folder -> folder.resolve(command))
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst()
        .orElseThrow(
            () ->
                exec.refusal(
                    "the command "
                        + command
                        + " is not installed"
                        + (hint.isEmpty() ? "" : ": " + hint)))
        .toString();
  }

  private ObjectNode info(KubeconfigEntry cluster) {
    ObjectNode info = Json.object().put("kind", "ExecCredential").put("apiVersion", version);
    ObjectNode spec = info.putObject("spec").put("interactive", false);
    if (exec.flag("provideClusterInfo")) {
      ObjectNode told = spec.putObject("cluster").putNull("config");
      Stream.of("server", "tls-server-name", "proxy-url")
          .filter(cluster::has)
          .forEach(key -> told.put(key, cluster.text(key)));
      Stream.of("insecure-skip-tls-verify", "disable-compression")
          .filter(cluster::flag)
          .forEach(key -> told.put(key, true));
      String authority = cluster.pem("certificate-authority");
      if (!authority.isEmpty()) {
        told.put("certificate-authority-data", authority.getBytes(UTF_8));
      }
      cluster.list("extensions").stream()
          .filter(extension -> extension.path("name").asString("").equals(GROUP + "exec"))
          .forEach(extension -> told.set("config", extension.get("extension")));
    }
    return info;
  }

  private Credential.UnavailableException failure(String what) {
    return new Credential.UnavailableException(
        "the credential plugin " + exec.text("command") + " " + what);
  }
}
