package openbao.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import host.StatusException;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.X500NameBuilder;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.jspecify.annotations.Nullable;
import util.Digests;
import util.PrivateFiles;

/**
 * A server's own CA. Each certificate has a folder with {@code key.pem} and {@code cert.pem}. The
 * key is written first and kept on renewal, so the two match whenever a crash comes. All of this
 * blocks.
 */
public final class Authority {
  private static final Duration CA_LIFE = Duration.ofDays(7305);
  private static final Duration LEAF_LIFE = Duration.ofDays(730);
  private static final Duration RENEW_EARLY = Duration.ofDays(30);
  private static final Duration CLOCK_SKEW = Duration.ofMinutes(5);
  private static final SecureRandom RANDOM = new SecureRandom();

  private final ServerFiles files;
  private final Instant now;
  private final X509CertificateHolder root;
  private final PrivateKey signer;

  /** Opens the CA. It is made only while no initialised storage can depend on an earlier one. */
  public Authority(ServerFiles files, Instant now) throws IOException {
    this(files, now, false);
  }

  private Authority(ServerFiles files, Instant now, boolean replace) throws IOException {
    this.files = files;
    this.now = now;
    if (replace || !isWhole(ServerFiles.AUTHORITY)) {
      if (!replace && files.has(ServerFiles.KEYS)) {
        throw new StatusException(
            StatusException.KEYS_MISSING,
            "the CA in tls/ca is lost; restore it, or run `tenure openbao rotate-ca`");
      }
      KeyPair pair = newKey(ServerFiles.AUTHORITY);
      X500Name name = named("socialweb-openbao-ca-" + UUID.randomUUID());
      sign(
          ServerFiles.AUTHORITY,
          builder(name, name, publicKey(pair), CA_LIFE)
              .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
              .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign)),
          pair.getPrivate());
    }
    root = read(certificate(ServerFiles.AUTHORITY), X509CertificateHolder.class);
    signer =
        new JcaPEMKeyConverter()
            .getPrivateKey(read(key(ServerFiles.AUTHORITY), PrivateKeyInfo.class));
  }

  /** Makes a new CA. Each leaf gets a new key when it is next asked for. */
  public static Authority replace(ServerFiles files, Instant now) throws IOException {
    return new Authority(files, now, true);
  }

  public static String certificate(String folder) {
    return folder + "/" + ServerFiles.CERTIFICATE;
  }

  public static String key(String folder) {
    return folder + "/" + ServerFiles.KEY;
  }

  public String pem() throws IOException {
    return files.read(certificate(ServerFiles.AUTHORITY));
  }

  /** A client's certificate as PEM. It gets a new key whenever {@code keyId} changes. */
  public String client(String folder, String commonName, String keyId) throws IOException {
    X500NameBuilder name = new X500NameBuilder().addRDN(BCStyle.CN, commonName);
    if (!keyId.isEmpty()) {
      name.addRDN(BCStyle.SERIALNUMBER, Digests.shortSha256(keyId));
    }
    return leaf(folder, name.build(), null);
  }

  /** A listener's certificate as PEM, for these IPs and DNS names. */
  public String server(String folder, String commonName, List<String> hosts) throws IOException {
    GeneralName[] names =
        hosts.stream()
            .distinct()
            .map(
                host ->
                    new GeneralName(
                        org.bouncycastle.util.IPAddress.isValid(host)
                            ? GeneralName.iPAddress
                            : GeneralName.dNSName,
                        host))
            .toArray(GeneralName[]::new);
    return leaf(folder, named(commonName), new GeneralNames(names));
  }

  /**
   * Issues or renews a leaf if need be. Only a renewal by this CA for this subject keeps the key.
   */
  private String leaf(String folder, X500Name name, @Nullable GeneralNames names)
      throws IOException {
    X509CertificateHolder old =
        isWhole(folder) ? read(certificate(folder), X509CertificateHolder.class) : null;
    if (old != null
        && !(old.getIssuer().equals(root.getSubject()) && old.getSubject().equals(name))) {
      old = null;
    }
    if (old == null || !serves(old, names)) {
      SubjectPublicKeyInfo subject =
          old == null ? publicKey(newKey(folder)) : old.getSubjectPublicKeyInfo();
      KeyPurposeId use =
          names == null ? KeyPurposeId.id_kp_clientAuth : KeyPurposeId.id_kp_serverAuth;
      X509v3CertificateBuilder leaf =
          builder(root.getSubject(), name, subject, LEAF_LIFE)
              .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
              .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
              .addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(use))
              .addExtension(
                  Extension.authorityKeyIdentifier,
                  false,
                  crypto(JcaX509ExtensionUtils::new)
                      .createAuthorityKeyIdentifier(root.getSubjectPublicKeyInfo()));
      if (names != null) {
        leaf.addExtension(Extension.subjectAlternativeName, false, names);
      }
      sign(folder, leaf, signer);
    }
    return files.read(certificate(folder));
  }

  private boolean serves(X509CertificateHolder leaf, @Nullable GeneralNames names) {
    return now.plus(RENEW_EARLY).isBefore(leaf.getNotAfter().toInstant())
        && Objects.equals(
            names,
            GeneralNames.fromExtensions(leaf.getExtensions(), Extension.subjectAlternativeName));
  }

  private boolean isWhole(String folder) {
    return files.has(certificate(folder)) && files.has(key(folder));
  }

  private KeyPair newKey(String folder) throws IOException {
    PrivateFiles.delete(files.resolve(certificate(folder)));
    KeyPair pair =
        crypto(
            () -> {
              KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
              generator.initialize(new ECGenParameterSpec("secp256r1"));
              return generator.generateKeyPair();
            });
    write(key(folder), new JcaPKCS8Generator(pair.getPrivate(), null));
    return pair;
  }

  private X509v3CertificateBuilder builder(
      X500Name issuer, X500Name subject, SubjectPublicKeyInfo key, Duration life)
      throws IOException {
    return new X509v3CertificateBuilder(
            issuer,
            new BigInteger(127, RANDOM),
            Date.from(now.minus(CLOCK_SKEW)),
            Date.from(now.plus(life)),
            subject,
            key)
        .addExtension(
            Extension.subjectKeyIdentifier,
            false,
            crypto(JcaX509ExtensionUtils::new).createSubjectKeyIdentifier(key));
  }

  private void sign(String folder, X509v3CertificateBuilder unsigned, PrivateKey with)
      throws IOException {
    write(
        certificate(folder),
        unsigned.build(crypto(() -> new JcaContentSignerBuilder("SHA256withECDSA").build(with))));
  }

  private void write(String file, Object object) throws IOException {
    StringWriter text = new StringWriter();
    try (JcaPEMWriter pem = new JcaPEMWriter(text)) {
      pem.writeObject(object);
    }
    files.write(file, text.toString().getBytes(UTF_8));
  }

  private <T> T read(String file, Class<T> type) throws IOException {
    try (PEMParser pem = new PEMParser(new StringReader(files.read(file)))) {
      Object object = pem.readObject();
      if (!type.isInstance(object)) {
        throw new IOException(file + " is damaged");
      }
      return type.cast(object);
    }
  }

  private static SubjectPublicKeyInfo publicKey(KeyPair pair) {
    return SubjectPublicKeyInfo.getInstance(pair.getPublic().getEncoded());
  }

  private static X500Name named(String commonName) {
    return new X500NameBuilder().addRDN(BCStyle.CN, commonName).build();
  }

  private interface Crypto<T> {
    T get() throws GeneralSecurityException, OperatorCreationException;
  }

  private static <T> T crypto(Crypto<T> work) throws IOException {
    try {
      return work.get();
    } catch (GeneralSecurityException | OperatorCreationException e) {
      throw new IOException("cannot make a certificate", e);
    }
  }
}
