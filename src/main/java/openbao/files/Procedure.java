package openbao.files;

import java.util.Locale;

/**
 * What the host's administrator can ask of a server. The request is a file in its directory, which
 * the operator removes when it is done, so it outlasts a crash of either.
 */
public enum Procedure {
  SNAPSHOT,
  /** Replace the unseal or recovery keys. */
  REKEY,
  /** Replace the CA and every key that it has certified. It ends in {@link #RECOVER}. */
  ROTATE_CA,
  /** Make a root token from the unseal keys, and with it write Tenure's login anew. */
  RECOVER;

  public String command() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public String file() {
    return command() + ".requested";
  }
}
