package kube.client;

import java.io.IOException;
import java.io.StringReader;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.jspecify.annotations.Nullable;

/**
 * A client certificate that is shown to any server that asks. The JDK's key managers hold back one
 * whose issuer the server does not list, which would make Tenure anonymous instead of refused.
 */
final class ClientIdentity extends X509ExtendedKeyManager {
  private static final String ALIAS = "client";
  private static final Map<String, String> SIGNATURES =
      Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA", "EdDSA", "EdDSA");

  private final List<X509Certificate> chain = new ArrayList<>();
  private final PrivateKey key;

  /** Reads PEM, where each text may hold other blocks too. */
  ClientIdentity(String certificates, String privateKey, KubeconfigEntry source) {
    try {
      for (Object block : blocks(certificates)) {
        if (block instanceof X509CertificateHolder certificate) {
          chain.add(new JcaX509CertificateConverter().getCertificate(certificate));
        }
      }
      source.check(!chain.isEmpty(), "the client certificate is not a certificate in PEM");
      PrivateKeyInfo info =
          blocks(privateKey).stream()
              .map(block -> block instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : block)
              .filter(PrivateKeyInfo.class::isInstance)
              .map(PrivateKeyInfo.class::cast)
              .findFirst()
              .orElseThrow(() -> source.refusal("the client key is not an unencrypted key in PEM"));
      key =
          new JcaPEMKeyConverter()
              .setAlgorithmMapping(X9ObjectIdentifiers.id_ecPublicKey, "EC")
              .getPrivateKey(info);
      source.check(belongTogether(), "the client key does not belong to the client certificate");
    } catch (IOException | GeneralSecurityException | IllegalStateException e) {
      throw source.refusal("the client certificate or its key is damaged, or of an unknown type");
    }
  }

  Instant expiry() {
    return chain.get(0).getNotAfter().toInstant();
  }

  /** Netty's native TLS cannot sign with an Ed25519 key. */
  boolean needsJdkEngine() {
    return key.getAlgorithm().equals("EdDSA");
  }

  @Override
  public String chooseEngineClientAlias(String[] keyTypes, Principal[] issuers, SSLEngine engine) {
    return ALIAS;
  }

  @Override
  public String chooseClientAlias(String[] keyTypes, Principal[] issuers, Socket socket) {
    return ALIAS;
  }

  @Override
  public String[] getClientAliases(String keyType, Principal[] issuers) {
    return new String[] {ALIAS};
  }

  @Override
  public X509Certificate[] getCertificateChain(String alias) {
    return chain.toArray(X509Certificate[]::new);
  }

  @Override
  public PrivateKey getPrivateKey(String alias) {
    return key;
  }

  @Override
  public String[] getServerAliases(String keyType, Principal[] issuers) {
    return new String[0];
  }

  @Override
  public @Nullable String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
    return null;
  }

  private boolean belongTogether() throws GeneralSecurityException {
    Signature signature = Signature.getInstance(SIGNATURES.getOrDefault(key.getAlgorithm(), ""));
    signature.initSign(key);
    signature.update((byte) 1);
    byte[] signed = signature.sign();
    try {
      signature.initVerify(chain.get(0).getPublicKey());
      signature.update((byte) 1);
      return signature.verify(signed);
    } catch (GeneralSecurityException ofAnotherType) {
      return false;
    }
  }

  private static List<Object> blocks(String pem) throws IOException {
    List<Object> blocks = new ArrayList<>();
    try (PEMParser parser = new PEMParser(new StringReader(pem))) {
      for (Object block = parser.readObject(); block != null; block = parser.readObject()) {
        blocks.add(block);
      }
    }
    return blocks;
  }
}
