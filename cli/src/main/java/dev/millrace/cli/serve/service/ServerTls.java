package dev.millrace.cli.serve.service;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.types.StatusCode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** The identity that both ports of a server show, and the clients that they let in. */
public final class ServerTls {
  private static final Pattern KEY =
      Pattern.compile("-----BEGIN (RSA |EC )?PRIVATE KEY-----([A-Za-z0-9+/=\\s]++)-----END");

  private static final int DER_OCTETS = 0x04;
  private static final int DER_SEQUENCE = 0x30;
  private static final byte[] DER_ZERO = {2, 1, 0};

  private final KeyManager[] keys;
  private final TrustManager @Nullable [] trust;
  private final SSLContext context;

  /**
   * Reads the texts of PEM files.
   *
   * @param authority who must have signed a client's certificate, or null to ask for none
   */
  public ServerTls(String certificates, String key, @Nullable String authority) {
    try {
      Certificate[] chain = certificates(certificates);
      KeyStore store = emptyStore();
      store.setKeyEntry("server", privateKey(key, chain[0].getPublicKey()), new char[0], chain);
      var factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      factory.init(store, new char[0]);
      keys = factory.getKeyManagers();
      trust = authority == null ? null : trusting(certificates(authority));
      context = SSLContext.getInstance("TLS");
      context.init(keys, trust, null);
    } catch (GeneralSecurityException | IOException | IllegalArgumentException e) {
      throw StatusCode.INVALID_ARGUMENT.error(
          e, "The TLS certificates and key must be PEM, but cannot be used: %s", e.getMessage());
    }
  }

  private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    return store;
  }

  private static Certificate[] certificates(String pem) throws GeneralSecurityException {
    Certificate[] found =
        CertificateFactory.getInstance("X.509")
            .generateCertificates(new ByteArrayInputStream(pem.getBytes(UTF_8)))
            .toArray(Certificate[]::new);
    require(found.length > 0, "A TLS certificate is missing: its PEM text is empty.");
    return found;
  }

  private static TrustManager[] trusting(Certificate[] authorities)
      throws GeneralSecurityException, IOException {
    KeyStore store = emptyStore();
    for (int i = 0; i < authorities.length; i++) {
      store.setCertificateEntry("authority-" + i, authorities[i]);
    }
    var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(store);
    return factory.getTrustManagers();
  }

  private static PrivateKey privateKey(String pem, PublicKey pair) throws GeneralSecurityException {
    Matcher block = KEY.matcher(pem);
    if (!block.find()) {
      throw invalid("The TLS key must be an unencrypted private key in PEM.");
    }
    byte[] key = Base64.getMimeDecoder().decode(block.group(2));
    if (block.group(1) != null) {
      // Java reads only PKCS #8, which is OpenSSL's older form behind the name of its algorithm.
      key = der(DER_SEQUENCE, DER_ZERO, algorithmOf(pair), der(DER_OCTETS, key));
    }
    return KeyFactory.getInstance(pair.getAlgorithm())
        .generatePrivate(new PKCS8EncodedKeySpec(key));
  }

  /** An encoded public key is a sequence, whose first element names the algorithm. */
  private static byte[] algorithmOf(PublicKey key) {
    byte[] encoded = key.getEncoded();
    int start = 2 + (encoded[1] < 0 ? encoded[1] & 0x7f : 0);
    return Arrays.copyOfRange(encoded, start, start + 2 + encoded[start + 1]);
  }

  private static byte[] der(int tag, byte[]... parts) {
    int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
    int lengthBytes = length < 0x80 ? 0 : length < 0x100 ? 1 : 2;
    var out = ByteBuffer.allocate(2 + lengthBytes + length).put((byte) tag);
    out.put((byte) (lengthBytes == 0 ? length : 0x80 + lengthBytes));
    for (int i = lengthBytes - 1; i >= 0; i--) {
      out.put((byte) (length >> (8 * i)));
    }
    Arrays.stream(parts).forEach(out::put);
    return out.array();
  }

  public SSLContext context() {
    return context;
  }

  /** Tells whether a client needs a certificate. */
  public boolean verifiesClients() {
    return trust != null;
  }

  public KeyManager[] keyManagers() {
    return keys.clone();
  }

  /** Returns what checks a client's certificate, or nothing if none is asked for. */
  public TrustManager[] trustManagers() {
    return trust == null ? new TrustManager[0] : trust.clone();
  }
}
