package openbao.spec;

import static java.util.Objects.requireNonNullElse;

import host.Field;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import util.Json;

/**
 * Turns a declared policy into text. Without trust nothing that a tenant wrote is passed on as HCL:
 * it is parsed into rules, each is checked, and the text is written anew.
 */
public final class Policies {
  public static final Pattern ACCESSOR = Pattern.compile("%accessor:([^%\\s]*)%");

  private static final int MAX_HCL = 64 << 10;
  private static final Pattern UNSAFE = Pattern.compile("[\"'\\\\]|\\.\\.|\\$\\{");
  private static final Pattern TOKEN =
      Pattern.compile(
          "\\G(?:\\s++|(?:#|//)[^\\n]*+|/\\*(?s:.*?)\\*/|(\"[^\"\\n]*+\"|\\w++|[{}\\[\\]=,]))");
  private static final Pattern APP_ROLE = Pattern.compile("(auth/.*)/(?:role|secret)-id");

  private final Map<String, Mount> mounts;
  private final Set<String> appRoles;
  private final boolean trusted;

  /** The AppRoles are given by their paths. */
  Policies(Map<String, Mount> mounts, Set<String> appRoles, boolean trusted) {
    this.mounts = mounts;
    this.appRoles = appRoles;
    this.trusted = trusted;
  }

  public static String rule(String path, String... capabilities) {
    return block(path, List.of(capabilities), "");
  }

  private static String block(String path, List<String> capabilities, String more) {
    return "path \"%s\" {\n  capabilities = [\"%s\"]\n%s}\n"
        .formatted(path, String.join("\", \"", capabilities), more);
  }

  /** Text that cannot end a quoted string or leave a folder. */
  static String path(Field field) {
    field.check(
        !UNSAFE.matcher(field.text()).find(), "must hold no quote, backslash, \"..\" or \"${\"");
    return field.text();
  }

  Item read(String name, Field policy) {
    Field hcl = policy.get("hcl");
    Field rules = policy.get("rules");
    policy.check(hcl.isSet() != rules.isSet(), "needs either rules or hcl");
    String text = hcl.verbatim();
    hcl.check(text.length() <= MAX_HCL, "is longer than 64 KiB");
    Set<String> needs = new TreeSet<>();
    if (!trusted || rules.isSet()) {
      text =
          (rules.isSet() ? rules : parse(hcl))
              .entries().stream().map(rule -> render(rule, needs)).collect(Collectors.joining());
    }
    policy.check(!text.isBlank(), "is empty");
    for (Matcher accessor = ACCESSOR.matcher(text); accessor.find(); ) {
      String at = Mount.AUTH + accessor.group(1);
      policy.check(mounts.containsKey(at), "uses the accessor of an undeclared auth mount");
      needs.add(at);
    }
    return Item.policy(name, text, needs.toArray(String[]::new));
  }

  private String render(Field rule, Set<String> needs) {
    Field field = rule.get("path").required();
    String path = path(field);
    field.check(!path.isEmpty(), "is blank");
    Mount mount = mounts.get(path.substring(0, Math.max(0, path.indexOf('/'))));
    field.allowIf(
        trusted || isConfined(path, mount),
        "must lie in a declared kv mount, under issue/, sign/ or revoke of a pki mount, or be an"
            + " AppRole's role-id or secret-id");
    if (mount != null) {
      // A mount that turns out to be of another type must not be opened by this rule.
      needs.add(mount.at());
    }
    List<String> capabilities = new ArrayList<>();
    for (Field each : rule.get("capabilities").required().entries()) {
      capabilities.add(
          each.oneOf(
              "create", "read", "update", "patch", "delete", "list", "scan", "deny", "sudo"));
      each.allowIf(trusted || !each.text().equals("sudo"), "needs a trusted workspace");
    }
    // Vault lets not_after pass a role's max_ttl, and has no field of the role that would stop it.
    boolean issues =
        mount != null && mount.type().equals(Mount.PKI) && path.matches("[^/]+/(issue|sign)/.*");
    return block(path, capabilities, issues ? "  denied_parameters = {\"not_after\" = []}\n" : "");
  }

  private boolean isConfined(String path, @Nullable Mount mount) {
    if (mount == null) {
      Matcher role = APP_ROLE.matcher(path);
      return role.matches() && appRoles.contains(role.group(1));
    }
    return !mount.type().equals(Mount.PKI)
        || Stream.of("/issue/", "/sign/", "/revoke")
            .anyMatch(below -> path.startsWith(mount.at() + below));
  }

  /** Reads the one shape of HCL that rules can express. */
  private static Field parse(Field hcl) {
    String text = hcl.verbatim();
    Deque<String> tokens = new ArrayDeque<>();
    int end = 0;
    for (Matcher token = TOKEN.matcher(text); token.find(); end = token.end()) {
      Optional.ofNullable(token.group(1)).ifPresent(tokens::add);
    }
    Consumer<Boolean> expect =
        found -> hcl.allowIf(found, "may hold only comments and path blocks with capabilities");
    Consumer<String> skip =
        words ->
            List.of(words.split(" ")).forEach(word -> expect.accept(word.equals(tokens.poll())));
    Supplier<String> quoted =
        () -> {
          String token = requireNonNullElse(tokens.poll(), "");
          expect.accept(token.startsWith("\""));
          return token.substring(1, token.length() - 1);
        };
    expect.accept(end == text.length());
    ArrayNode rules = Json.MAPPER.createArrayNode();
    while (!tokens.isEmpty()) {
      skip.accept("path");
      ArrayNode capabilities = rules.addObject().put("path", quoted.get()).putArray("capabilities");
      skip.accept("{ capabilities = [");
      while (!"]".equals(tokens.peek())) {
        capabilities.add(quoted.get());
        if (!"]".equals(tokens.peek())) {
          skip.accept(",");
        }
      }
      skip.accept("] }");
    }
    return new Field(hcl.place(), rules);
  }
}
