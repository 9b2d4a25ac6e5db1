package openbao.snapshot;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Provider;
import java.security.spec.MGF1ParameterSpec;
import javax.crypto.spec.OAEPParameterSpec;
import javax.crypto.spec.PSource;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cms.CMSAlgorithm;
import org.bouncycastle.cms.CMSAuthEnvelopedDataParser;
import org.bouncycastle.cms.CMSAuthEnvelopedDataStreamGenerator;
import org.bouncycastle.cms.CMSException;
import org.bouncycastle.cms.jcajce.JceCMSContentEncryptorBuilder;
import org.bouncycastle.cms.jcajce.JceKeyTransAuthEnvelopedRecipient;
import org.bouncycastle.cms.jcajce.JceKeyTransRecipientInfoGenerator;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.operator.OutputAEADEncryptor;
import org.bouncycastle.operator.jcajce.JcaAlgorithmParametersConverter;
import org.jspecify.annotations.Nullable;
import util.PrivateFiles;

/**
 * Encrypts a file to a certificate's key, as CMS with RSA-OAEP and AES-256-GCM, which {@code
 * openssl cms} opens too.
 */
public final class Envelope {
  /**
   * The JDK's own GCM holds all that it decrypts in memory. This is not registered with the JVM.
   */
  private static final Provider STREAMING = new BouncyCastleProvider();

  private static final OAEPParameterSpec OAEP =
      new OAEPParameterSpec(
          "SHA-256", "MGF1", MGF1ParameterSpec.SHA256, PSource.PSpecified.DEFAULT);

  private Envelope() {}

  static void encrypt(Path plain, Path recipient, Path encrypted) throws IOException {
    if (!(pemIn(recipient) instanceof X509CertificateHolder holder)
        || !holder
            .getSubjectPublicKeyInfo()
            .getAlgorithm()
            .getAlgorithm()
            .equals(PKCSObjectIdentifiers.rsaEncryption)) {
      throw new IOException(
          recipient + " must hold the PEM certificate of an RSA key, and not that key");
    }
    PrivateFiles.write(
        encrypted,
        out -> {
          try (OutputStream buffered = new BufferedOutputStream(out, 1 << 16);
              OutputStream envelope = open(holder, buffered)) {
            Files.copy(plain, envelope);
          } catch (CMSException | GeneralSecurityException e) {
            throw new IOException("cannot encrypt to " + recipient + ": " + e.getMessage(), e);
          }
        });
  }

  /** Leaves no file unless all of the envelope is authentic. */
  public static void decrypt(Path encrypted, Path keyFile, Path plain) throws IOException {
    Object pem = pemIn(keyFile);
    if (!((pem instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : pem)
        instanceof PrivateKeyInfo key)) {
      throw new IOException(keyFile + " must hold a PEM private key without a passphrase");
    }
    JceKeyTransAuthEnvelopedRecipient recipient =
        new JceKeyTransAuthEnvelopedRecipient(new JcaPEMKeyConverter().getPrivateKey(key));
    recipient.setProvider(STREAMING);
    try (InputStream in = new BufferedInputStream(Files.newInputStream(encrypted))) {
      PrivateFiles.write(
          plain,
          out -> {
            try {
              new CMSAuthEnvelopedDataParser(in)
                  .getRecipientInfos()
                  .iterator()
                  .next()
                  .getContentStream(recipient)
                  .getContentStream()
                  .transferTo(out);
            } catch (CMSException | IOException | RuntimeException e) {
              throw new IOException(
                  encrypted + " is damaged, or not for this key: " + e.getMessage(), e);
            }
          });
    }
  }

  private static OutputStream open(X509CertificateHolder recipient, OutputStream out)
      throws IOException, CMSException, GeneralSecurityException {
    CMSAuthEnvelopedDataStreamGenerator generator = new CMSAuthEnvelopedDataStreamGenerator();
    generator.addRecipientInfoGenerator(
        new JceKeyTransRecipientInfoGenerator(
                new JcaX509CertificateConverter().getCertificate(recipient),
                new JcaAlgorithmParametersConverter()
                    .getAlgorithmIdentifier(PKCSObjectIdentifiers.id_RSAES_OAEP, OAEP))
            .setProvider(STREAMING));
    return generator.open(
        out,
        (OutputAEADEncryptor)
            new JceCMSContentEncryptorBuilder(CMSAlgorithm.AES256_GCM)
                .setProvider(STREAMING)
                .build());
  }

  /** The file's one PEM object. Null if it has none, or more. */
  private static @Nullable Object pemIn(Path file) throws IOException {
    String text = Files.readString(file, StandardCharsets.ISO_8859_1);
    try (PEMParser pem =
        new PEMParser(new StringReader(text.substring(Math.max(0, text.indexOf("-----BEGIN")))))) {
      Object first = pem.readObject();
      return pem.readObject() == null ? first : null;
    }
  }
}
