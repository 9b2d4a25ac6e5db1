package openbao.sync;

import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import openbao.client.BaoClient;
import openbao.client.BaoSession;
import openbao.files.ServerFiles;
import openbao.spec.Item;
import openbao.spec.Policies;
import tools.jackson.databind.JsonNode;
import util.Unis;

/** Replaces a running server's unseal or recovery keys, and the key that encrypts new data. */
public record Rekey(BaoClient client, ServerFiles files) {
  /** No spec can name a policy with a colon. */
  private static final String POLICY = "socialweb:rekey";

  /**
   * Every step can be repeated after a crash.
   *
   * @param automatic whether the server has an automatic seal
   */
  public Uni<?> run(boolean automatic) {
    String base =
        files.record().release().isOpenBao()
            ? "sys/rotate/" + (automatic ? "recovery" : "root")
            : "sys/rekey" + (automatic ? "-recovery-key" : "");
    String rules = Policies.rule(base + "/*", "create", "read", "update", "delete", "sudo");
    // Tenure's own policy denies this, so it is done under a token that is made for it.
    return BaoSession.run(
        client,
        core ->
            core.write(Item.POLICIES + POLICY, Map.of("policy", rules))
                .chain(() -> core.write("auth/token/create", Map.of("policies", List.of(POLICY))))
                .map(made -> BaoSession.of(client, made.at("/auth/client_token").asString("")))
                .chain(session -> replace(session, base))
                .chain(() -> core.write("sys/rotate", Map.of()))
                .chain(() -> core.delete(Item.POLICIES + POLICY)));
  }

  private Uni<Path> replace(BaoSession session, String base) {
    return UnsealKeys.use(files, old -> propose(session, base, old))
        .call(proposal -> files.io(() -> proposal.keys.write(files, UnsealKeys.NEXT)))
        .call(proposal -> submit(session, base + "/verify", proposal.keys, proposal.nonce))
        .chain(() -> UnsealKeys.promote(files));
  }

  /** New shares, which the server takes only once they have been sent back with this nonce. */
  private record Proposal(UnsealKeys keys, String nonce) {}

  private static Uni<Proposal> propose(BaoSession session, String base, UnsealKeys old) {
    Map<String, Object> split =
        Map.of(
            "secret_shares",
            old.shares(),
            "secret_threshold",
            old.threshold(),
            "require_verification",
            true);
    return cancel(session, base + "/init")
        .chain(() -> session.write(base + "/init", split))
        .chain(
            begun ->
                submit(session, base + "/update", old, content(begun).path("nonce").asString("")))
        .map(
            done ->
                new Proposal(
                    UnsealKeys.of(done.path("keys_base64"), old.threshold()),
                    done.path("verification_nonce").asString("")));
  }

  /** Vault cancels a recent attempt only for whoever names its nonce. */
  private static Uni<Void> cancel(BaoSession session, String attempt) {
    return session
        .whole(attempt)
        .map(Rekey::content)
        .chain(
            open ->
                Unis.when(
                    open.path("started").asBoolean(false),
                    () ->
                        session.send(
                            HttpMethod.DELETE, attempt, Map.of("nonce", open.path("nonce")))));
  }

  private static Uni<JsonNode> submit(
      BaoSession session, String path, UnsealKeys keys, String nonce) {
    return keys.submit(share -> session.write(path, Map.of("key", share, "nonce", nonce)))
        .map(Rekey::content)
        .invoke(
            last -> {
              if (!last.path("complete").asBoolean(false)) {
                throw Unsealer.keysMissing("has too few shares");
              }
            });
  }

  /** OpenBao answers under {@code data}, and Vault does not. */
  private static JsonNode content(JsonNode answer) {
    return answer.has("data") ? answer.path("data") : answer;
  }
}
