package cli.sandbox;

import static cli.sandbox.Shell.quote;
import static java.util.Objects.requireNonNull;

import api.GuestIdentityGrant;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import java.util.List;
import org.jspecify.annotations.Nullable;
import util.Json;

/** The shell lines with which a guest fetches its token. */
public final class TokenRecipe {
  private TokenRecipe() {}

  /**
   * Returns lines for a POSIX shell with curl and sed that print the token. The server is Ready,
   * with a certificate from its own CA, and has applied the grant.
   */
  public static List<String> lines(OpenBaoServer server, GuestIdentityGrant grant) {
    OpenBaoStatus status = requireNonNull(server.status());
    GuestIdentityGrant.Status granted = requireNonNull(grant.status());
    String api = status.address() + "/v1/";
    String login = Json.object().put("name", requireNonNull(grant.spec()).entity()).toString();
    return List.of(
        "guest() { curl -fsS --noproxy '*' --cacert "
            + file(requireNonNull(status.refs()).ca())
            + " \\",
        "  --cert " + file(granted.clientCert()) + " \\",
        "  --key " + file(granted.clientKey()) + " \"$@\"; }",
        "login=$(guest -d %s %s | %s)"
            .formatted(quote(login), quote(api + "auth/guest/login"), pick("client_token")),
        "guest -H \"X-Vault-Token: $login\" %s | %s"
            .formatted(quote(api + "identity/oidc/token/" + granted.role()), pick("token")));
  }

  private static String pick(String key) {
    return "sed 's/.*\"" + key + "\":\"\\([^\"]*\\)\".*/\\1/'";
  }

  private static String file(@Nullable String reference) {
    return quote(requireNonNull(reference).replaceFirst("^file:", ""));
  }
}
