package kube.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.time.Instant;
import java.util.Base64;
import java.util.Set;

/**
 * What proves who we are at one moment.
 *
 * @param authorization the header's value, or empty
 * @param certificate the client's chain in PEM, or empty
 * @param renewAt when a plugin is run again: some time before what it gave expires
 */
record Credential(String authorization, String certificate, String key, Instant renewAt) {
  static final Credential NONE = new Credential("", "", "", Instant.MAX);

  private static final Set<String> FIELDS =
      Set.of(
          "token",
          "tokenFile",
          "username",
          "password",
          "client-certificate",
          "client-certificate-data",
          "client-key",
          "client-key-data",
          "as",
          "as-uid",
          "as-groups",
          "as-user-extra",
          "exec",
          "auth-provider",
          "extensions");

  /** The credential is not to be had now, and may be later. */
  static final class UnavailableException extends Exception {
    private static final long serialVersionUID = 1;

    UnavailableException(String message) {
      super(message, null, false, false);
    }
  }

  /** What a user's own fields and files give, which may be nothing. */
  static Credential of(KubeconfigEntry user) throws UnavailableException {
    user.check(
        !user.has("auth-provider"),
        "auth-provider is not supported; use a credential plugin under exec, such as kubelogin");
    boolean basic = user.has("username") || user.has("password");
    user.check(
        !basic || !(user.has("token") || user.has("tokenFile")),
        "a token and a username are both set; remove one");
    String certificate = user.pem("client-certificate");
    String key = certificate.isEmpty() ? "" : user.pem("client-key");
    user.check(certificate.isEmpty() || !key.isEmpty(), "client-certificate needs a client-key");
    String pair = user.text("username") + ":" + user.text("password");
    String authorization =
        basic ? "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8)) : token(user);
    Credential own = new Credential(authorization, certificate, key, Instant.MAX);
    // kubectl would ask for a password, and a misspelt field must not make Tenure anonymous.
    for (String field : user.fields().propertyNames()) {
      user.check(
          !own.equals(NONE) || user.has("exec") || FIELDS.contains(field),
          "there are no credentials, and " + field + " is no field of a user");
    }
    return own;
  }

  static String bearer(String token, KubeconfigEntry source) {
    source.check(token.matches("[ -~]*"), "the token has a line break or another odd character");
    return token.isEmpty() ? "" : "Bearer " + token;
  }

  @Override
  public String toString() {
    return "a credential";
  }

  /** A file wins while it can be read, since it is what gets renewed. */
  private static String token(KubeconfigEntry user) throws UnavailableException {
    String token = user.text("token").strip();
    if (user.has("tokenFile")
        && (token.isEmpty() || Files.isReadable(user.folder().resolve(user.text("tokenFile"))))) {
      String filed = user.file("tokenFile").strip();
      if (filed.isEmpty() && token.isEmpty()) {
        throw new UnavailableException("the tokenFile of " + user.name() + " is empty");
      }
      token = filed.isEmpty() ? token : filed;
    }
    return bearer(token, user);
  }
}
