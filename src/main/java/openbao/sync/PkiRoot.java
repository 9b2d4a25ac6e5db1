package openbao.sync;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.smallrye.mutiny.Uni;
import java.io.ByteArrayInputStream;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.Map;
import openbao.spec.Mount;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;
import util.Unis;

/**
 * The part of a {@link Sync} that gives a pki mount a root and renews it. The new root has the old
 * one's name and key, so each verifies what the other issued.
 */
record PkiRoot(Sync sync, Mount pki) {
  private static final String COMMON_NAME = "socialweb.local";

  /** A root is not renewed before this age: old roots stay, so a short lease would pile them up. */
  private static final Duration LEAST_AGE = Duration.ofDays(1);

  Uni<SyncResult> ensure() {
    return sync.session
        .list(pki.at() + "/issuers")
        .chain(
            issuers ->
                issuers.isEmpty()
                    ? sync.write(pki.at() + "/root/generate/internal", request())
                    : renewIfDue());
  }

  /** A failure is reported, and does not hold up the roles: the old root still serves. */
  private Uni<SyncResult> renewIfDue() {
    return sync.attempt(
        () ->
            sync.session
                .get(pki.at() + "/issuer/default")
                .chain(
                    issuer ->
                        isDue(parse(issuer.path("certificate").asString("")))
                            ? renew(issuer)
                            : SyncResult.NOTHING_TO_DO));
  }

  /** An issuer that an administrator brought in is theirs to renew. */
  private boolean isDue(X509Certificate root) {
    return root.getSubjectX500Principal().getName().equals("CN=" + COMMON_NAME)
        && root.getSubjectX500Principal().equals(root.getIssuerX500Principal())
        && sync.now.minus(LEAST_AGE).isAfter(root.getNotBefore().toInstant())
        && sync.now.plusSeconds(pki.maxLease() / 2).isAfter(root.getNotAfter().toInstant());
  }

  /** The successor is named after the old root, so a pass that failed halfway makes no second. */
  private Uni<SyncResult> renew(JsonNode old) {
    String name = "after-" + old.path("issuer_id").asString("");
    ObjectNode successor =
        request().put("issuer_name", name).put("key_ref", old.path("key_id").asString(""));
    return sync.session
        .get(pki.at() + "/issuers?list=true")
        .call(
            all ->
                Unis.when(
                    !all.path("key_info").findValuesAsString("issuer_name").contains(name),
                    () -> sync.session.write(pki.at() + "/root/generate/existing", successor)))
        .chain(() -> sync.write(pki.at() + "/config/issuers", Map.of("default", name)));
  }

  private ObjectNode request() {
    return Json.object().put("common_name", COMMON_NAME).put("ttl", pki.maxLease() + "s");
  }

  static X509Certificate parse(String pem) {
    try {
      return (X509Certificate)
          CertificateFactory.getInstance("X.509")
              .generateCertificate(new ByteArrayInputStream(pem.getBytes(UTF_8)));
    } catch (CertificateException e) {
      throw new IllegalStateException("a pki mount's issuer is not a certificate", e);
    }
  }
}
