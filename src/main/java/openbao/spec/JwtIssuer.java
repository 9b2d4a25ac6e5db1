package openbao.spec;

import host.Field;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads where a jwt mount gets its issuer's keys. */
final class JwtIssuer {
  private static final int MAX_KEYS = 16;
  private static final int MAX_PEM = 64 << 10;
  private static final Pattern PEM =
      Pattern.compile("-----BEGIN ([A-Z ]+)-----[A-Za-z0-9+/=\\s]+-----END \\1-----");

  private JwtIssuer() {}

  /** The body of the mount's config. A URL must be one of those that the operator allows. */
  static Map<String, Object> config(Field jwt, List<String> allowed) {
    Field discovery = jwt.get("discoveryURL");
    Field keySet = jwt.get("jwksURL");
    Field keys = jwt.get("publicKeys");
    Field ca = jwt.get("caBundle");
    jwt.check(
        Stream.of(discovery, keySet, keys).filter(Field::isSet).count() == 1,
        "needs exactly one of discoveryURL, jwksURL and publicKeys");
    Map<String, Object> config = new HashMap<>();
    config.put("bound_issuer", jwt.get("boundIssuer").or(discovery.text()).required().text());
    if (keys.isSet()) {
      ca.check(!ca.isSet(), "is only for a URL");
      config.put(
          "jwt_validation_pubkeys",
          keys.entries(MAX_KEYS).stream()
              .flatMap(key -> blocks(key, "PUBLIC KEY").stream())
              .toList());
      return config;
    }
    Field url = discovery.isSet() ? discovery : keySet;
    String prefix = discovery.isSet() ? "oidc_discovery" : "jwks";
    url.allowIf(allowed.contains(url.text()), "is not in openbao.discoveryURLs");
    config.put(prefix + "_url", url.text());
    if (ca.isSet()) {
      config.put(prefix + "_ca_pem", String.join("\n", blocks(ca, "CERTIFICATE")));
    }
    return config;
  }

  /** The PEM blocks of a text, without the indentation and line ends that it was pasted with. */
  private static List<String> blocks(Field text, String type) {
    text.check(text.verbatim().length() <= MAX_PEM, "is longer than 64 KiB");
    List<MatchResult> found = PEM.matcher(text.verbatim()).results().toList();
    text.check(
        !found.isEmpty() && found.stream().allMatch(block -> block.group(1).equals(type)),
        "must hold PEM blocks of the type " + type + " and no others");
    return found.stream().map(block -> block.group().replaceAll("\\s*\\n\\s*", "\n")).toList();
  }
}
