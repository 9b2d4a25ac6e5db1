package openbao.spec;

import static java.nio.charset.StandardCharsets.UTF_8;

import api.GuestIdentityGrant;
import host.Field;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import util.Digests;
import util.Json;

/**
 * A grant that passed every check.
 *
 * @param template the claims of its tokens, as JSON
 */
public record GuestRole(String entity, String name, String audience, String template) {
  /** The cert mount at which guests log in. */
  public static final String MOUNT = "guest";

  private static final int MAX_ENTRIES = 32;
  private static final Pattern GUEST =
      Pattern.compile(
          "(?=.{1,58}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*");
  private static final Pattern API = Pattern.compile("[A-Za-z0-9._:~-]{1,253}");
  private static final Pattern WORD = Pattern.compile("[A-Za-z0-9._:~/@-]{1,253}");
  private static final String WORD_FORM = "1 to 253 of A-Z, a-z, 0-9 and ._:~/@-";
  private static final Pattern CLAIM = Pattern.compile("[A-Za-z_][A-Za-z0-9_.-]{0,63}");
  private static final Pattern RESERVED = Pattern.compile(GuestIdentityGrant.RESERVED_CLAIMS);

  /**
   * Checks a grant's whole spec.
   *
   * @throws StatusException naming the field
   */
  public static GuestRole of(GuestIdentityGrant grant) {
    Field spec = new Field("spec", Json.tree(grant).path("spec"));
    String guest =
        spec.get("computeVMRef")
            .get("name")
            .matching(GUEST, "a DNS subdomain of at most 58 characters");
    String entity = "guest-" + guest;
    spec.get("entity").check(spec.get("entity").text().equals(entity), "must be " + entity);
    String api = spec.get("api").matching(API, "1 to 253 of A-Z, a-z, 0-9 and ._:~-");
    String context = spec.get("actx").matching(WORD, WORD_FORM);
    Map<String, String> claims =
        new TreeMap<>(Map.of("computevm", guest, "api", api, "actx", context));
    Set<String> scopes = new TreeSet<>();
    spec.get("scopes").entries(MAX_ENTRIES).forEach(s -> scopes.add(s.matching(WORD, WORD_FORM)));
    if (!scopes.isEmpty()) {
      claims.put("scope", String.join(" ", scopes));
    }
    for (Field claim : spec.get("claims").entries(MAX_ENTRIES)) {
      Field name = claim.get("name");
      String key = name.matching(CLAIM, "a letter or _, then up to 63 of A-Z, a-z, 0-9 and _.-");
      name.check(!RESERVED.matcher(key).matches(), "is reserved");
      Field value = claim.get("value");
      String text = value.verbatim();
      value.check(text.getBytes(UTF_8).length <= 1024, "is longer than 1 KiB");
      value.check(!text.contains("{{") && !text.contains("}}"), "must hold neither {{ nor }}");
      name.check(claims.put(key, text) == null, "is given twice");
    }
    String audience = "api://" + api + "?actx=" + context;
    return new GuestRole(
        entity,
        entity + "-" + Digests.shortSha256(audience),
        audience,
        Json.MAPPER.writeValueAsString(claims));
  }

  /** The folder of the guest's certificate, within the server's directory. */
  public String folder() {
    return folderOf(entity);
  }

  public static String folderOf(String entity) {
    return "guests/" + entity;
  }

  /** The entity to which the role of this name belongs. */
  public static String entityOf(String role) {
    return role.substring(0, Math.max(0, role.lastIndexOf('-')));
  }
}
