package kube.client;

import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.time.Instant;
import java.util.Date;
import java.util.UUID;
import java.util.stream.Stream;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A new authority, and what it signs. */
final class Certificates {
  /** All in PEM. The traditional form of a key is PKCS#1 or SEC1. */
  record Issued(String certificate, String pkcs8, String traditional) {}

  private static final BouncyCastleProvider PROVIDER = new BouncyCastleProvider();

  private final KeyPair keys = generate("EC");
  private final X500Name name = new X500Name("CN=" + UUID.randomUUID());
  private final String authority = sign(name, keys, true);

  String authority() {
    return authority;
  }

  Issued issue(String commonName, String algorithm, String... hosts) {
    KeyPair pair = generate(algorithm);
    try {
      return new Issued(
          sign(new X500Name("CN=" + commonName), pair, false, hosts),
          pem(new JcaPKCS8Generator(pair.getPrivate(), null)),
          pem(pair.getPrivate()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String sign(X500Name subject, KeyPair pair, boolean isAuthority, String... hosts) {
    Instant now = Instant.now();
    var builder =
        new JcaX509v3CertificateBuilder(
            name,
            BigInteger.valueOf(System.nanoTime()),
            Date.from(now.minusSeconds(60)),
            Date.from(now.plusSeconds(3600)),
            subject,
            pair.getPublic());
    GeneralName[] names =
        Stream.of(hosts)
            .map(
                host ->
                    new GeneralName(
                        NetUtil.createByteArrayFromIpAddressString(host) == null
                            ? GeneralName.dNSName
                            : GeneralName.iPAddress,
                        host))
            .toArray(GeneralName[]::new);
    try {
      builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(isAuthority));
      if (names.length > 0) {
        builder.addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names));
      }
      return pem(
          builder.build(
              new JcaContentSignerBuilder("SHA256withECDSA")
                  .setProvider(PROVIDER)
                  .build(keys.getPrivate())));
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  private static KeyPair generate(String algorithm) {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm, PROVIDER);
      if (algorithm.equals("EC")) {
        generator.initialize(256);
      }
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static String pem(Object object) throws IOException {
    StringWriter text = new StringWriter();
    try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
      writer.writeObject(object);
    }
    return text.toString();
  }
}
