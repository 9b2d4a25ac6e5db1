package openbao.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.io.ByteArrayInputStream;
import java.security.cert.CRLException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509CRL;
import java.security.cert.X509CRLEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import openbao.client.BaoClient;
import openbao.client.BaoException;
import openbao.spec.Declarations;
import openbao.spec.Item;
import openbao.spec.Mount;
import tools.jackson.databind.JsonNode;
import util.Digests;
import util.Json;
import util.Unis;

/**
 * The part of a {@link Sync} that ends access which a server would let stand: the tokens of a role
 * that was removed or changed, and the logins and tokens of a revoked certificate.
 */
record Revoker(Sync sync) {
  /** With a role's or CRL's path, the journal's note that its tokens have yet to be ended. */
  static final String OUTDATED = "tokens:";

  private static final Pattern SOURCE =
      Pattern.compile("(auth/(?!guest/)[^/]+)/(certs|role|crls)/([^/]+)");

  /**
   * Past this many tokens, all of the mount's are revoked, so that no client can delay its own end.
   */
  private static final int MAX_LOOKUPS = 1000;

  /** A longer list would not fit in one entry of the server's storage. */
  private static final int MAX_SERIALS = 10_000;

  /** The tokens of one mount whose metadata passes a test. */
  private record Ended(String login, Predicate<JsonNode> metadata) {}

  /** A role that trusts a pki mount is written only once that mount's CRL is in force. */
  static Item behindItsCrl(Item item) {
    return trustsPki(item) ? item.needing(Declarations.crlPath(item)) : item;
  }

  /** The roles that depend on each copy of a CRL, by its path. */
  static Map<String, List<Item>> crlsOf(List<Item> items) {
    return items.stream()
        .filter(Revoker::trustsPki)
        .collect(Collectors.groupingBy(Declarations::crlPath));
  }

  private static boolean trustsPki(Item item) {
    return !item.certificate().isEmpty() && !item.certificate().startsWith(Item.FILES);
  }

  /** Notes that the object at this path has gone or changed. Only some kinds give tokens. */
  void outdate(String path) {
    if (SOURCE.matcher(path).matches()) {
      sync.owned.put(OUTDATED + path, "");
    }
  }

  Uni<Void> copyCrls(List<Item> items) {
    return Unis.each(
        crlsOf(items).entrySet(),
        crl ->
            Unis.when(
                crl.getValue().get(0).needs().stream()
                    .allMatch(need -> need.equals(crl.getKey()) || sync.usable.contains(need)),
                () -> sync.once(crl.getKey(), true, () -> copyCrl(crl.getKey(), crl.getValue()))));
  }

  private Uni<SyncResult> copyCrl(String path, List<Item> roles) {
    String pki = roles.get(0).certificate();
    return sync.session
        .get(pki + "/cert/crl")
        .map(crl -> crl.path("certificate").asString(""))
        .chain(
            pem ->
                sync.files
                    .io(() -> serialsIn(pem))
                    .chain(
                        serials ->
                            serials.size() > MAX_SERIALS
                                ? close(roles)
                                : store(path, pem, serials)))
        .onFailure(BaoException::isTooLarge)
        .recoverWithUni(() -> close(roles));
  }

  private Uni<SyncResult> store(String path, String pem, Set<String> serials) {
    String digest = Digests.shortSha256(serials.toString());
    return storedSerials(path)
        .call(
            stored ->
                Unis.when(!stored.equals(serials), () -> sync.write(path, Map.of("crl", pem))))
        .invoke(
            () -> {
              if (!digest.equals(sync.owned.put(path, digest)) && !serials.isEmpty()) {
                outdate(path);
              }
            })
        .replaceWith(SyncResult.IN_PLACE);
  }

  /** Roles whose CRL cannot be kept current would admit revoked certificates. */
  private Uni<SyncResult> close(List<Item> roles) {
    String problem =
        "mount %s has over %d revoked certificates, so the roles that trust it are removed until pkiTidy has dropped the expired ones"
            .formatted(roles.get(0).certificate(), MAX_SERIALS);
    sync.report.conflict(problem);
    return Unis.each(
            roles,
            role -> Unis.when(sync.owned.containsKey(role.path()), () -> sync.delete(role.path())))
        .replaceWith(new SyncResult(problem, false));
  }

  /** The server answers 400 for a CRL that it does not have. */
  private Uni<Set<String>> storedSerials(String path) {
    return sync.session
        .read(path)
        .onFailure(failure -> BaoException.says(failure, "no such crl"))
        .recoverWithItem(Optional.empty())
        .map(crl -> Set.copyOf(crl.orElse(Json.object()).path("serials").propertyNames()));
  }

  private static Set<String> serialsIn(String pem) throws CertificateException, CRLException {
    X509CRL crl =
        (X509CRL)
            CertificateFactory.getInstance("X.509")
                .generateCRL(new ByteArrayInputStream(pem.getBytes(UTF_8)));
    return requireNonNullElse(crl.getRevokedCertificates(), Set.<X509CRLEntry>of()).stream()
        .map(entry -> entry.getSerialNumber().toString())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Revokes the tokens of all that is noted as outdated, and then drops the notes. */
  Uni<SyncResult> endTokens() {
    List<String> notes =
        sync.owned.keySet().stream().filter(path -> path.startsWith(OUTDATED)).toList();
    if (notes.isEmpty()) {
      return SyncResult.NOTHING_TO_DO;
    }
    List<Ended> ended = new ArrayList<>();
    return sync.attempt(
        () ->
            Unis.each(notes, note -> describe(note.substring(OUTDATED.length())).invoke(ended::add))
                .chain(() -> sync.session.list("auth/token/accessors"))
                .onFailure(BaoException::isTooLarge)
                .recoverWithNull()
                .chain(
                    accessors ->
                        accessors == null || accessors.size() > MAX_LOOKUPS
                            ? revokeMounts(ended)
                            : revokeEach(accessors, ended))
                .invoke(() -> notes.forEach(sync.owned::remove))
                .replaceWith(SyncResult.IN_PLACE));
  }

  private Uni<Ended> describe(String path) {
    String[] parts = path.split("/", -1);
    String login = Mount.AUTH + parts[1] + "/login";
    if (parts[2].equals("crls")) {
      return storedSerials(path)
          .map(
              serials ->
                  new Ended(
                      login, meta -> serials.contains(meta.path("serial_number").asString(""))));
    }
    // Each type of mount has a key of its own for the role's name.
    return Uni.createFrom()
        .item(
            new Ended(
                login,
                meta ->
                    Stream.of("cert_name", "role_name", "role")
                        .anyMatch(key -> meta.path(key).asString("").equals(parts[3]))));
  }

  private Uni<Void> revokeMounts(List<Ended> ended) {
    return Unis.each(
        ended.stream().map(Ended::login).distinct().toList(),
        login -> sync.session.write("sys/leases/revoke-prefix/" + login, Map.of("sync", false)));
  }

  /** The pass's own token is spared: it ends with the pass anyway. */
  private Uni<Void> revokeEach(List<String> accessors, List<Ended> ended) {
    return sync.session
        .get("auth/token/lookup-self")
        .chain(
            own ->
                Multi.createFrom()
                    .iterable(accessors)
                    .filter(accessor -> !accessor.equals(own.path("accessor").asString("")))
                    .onItem()
                    .transformToUni(accessor -> revokeIfEnded(Map.of("accessor", accessor), ended))
                    .collectFailures()
                    .merge(BaoClient.CONNECTIONS)
                    .onItem()
                    .ignoreAsUni());
  }

  private Uni<Void> revokeIfEnded(Map<String, String> accessor, List<Ended> ended) {
    return sync.session
        .write("auth/token/lookup-accessor", accessor)
        .map(answer -> answer.path("data"))
        .chain(
            token ->
                Unis.when(
                    ended.stream()
                        .anyMatch(
                            each ->
                                each.login.equals(token.path("path").asString(""))
                                    && each.metadata.test(token.path("meta"))),
                    () -> sync.session.write("auth/token/revoke-accessor", accessor)))
        // A token may have expired since the list was made.
        .onFailure(e -> String.valueOf(e.getMessage()).matches(".*(invalid accessor|bad token).*"))
        .recoverWithNull();
  }
}
