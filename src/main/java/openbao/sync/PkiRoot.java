package openbao.sync;

import static java.nio.charset.StandardCharsets.UTF_8;

import api.Condition;
import io.smallrye.mutiny.Uni;
import java.io.ByteArrayInputStream;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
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

  private static final Duration LEAST_LIFE = Duration.ofDays(365);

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
    return sync.attempt(() -> sync.session.get(pki.at() + "/issuer/default").chain(this::check));
  }

  /** An issuer that an administrator brought in is theirs to renew. */
  private Uni<SyncResult> check(JsonNode issuer) {
    X509Certificate root = parse(issuer.path("certificate").asString(""));
    Instant end = root.getNotAfter().toInstant();
    if (root.getSubjectX500Principal().getName().equals("CN=" + COMMON_NAME)
        && root.getSubjectX500Principal().equals(root.getIssuerX500Principal())) {
      return sync.now.plus(life().dividedBy(2)).isAfter(end)
          ? renew(issuer)
          : SyncResult.NOTHING_TO_DO;
    } else if (sync.now.isAfter(end)) {
      sync.report.conflict(
          "mount " + pki.at() + ": the issuer that an administrator put there has expired");
    }
    return SyncResult.NOTHING_TO_DO;
  }

  /** Renewed at half of this, a root always outlives the longest certificate that it may issue. */
  private Duration life() {
    return Collections.max(List.of(LEAST_LIFE, Duration.ofSeconds(4 * pki.maxLease())));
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
    return Json.object()
        .put("common_name", COMMON_NAME)
        .put("not_after", Condition.timestamp(sync.now.plus(life())));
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
