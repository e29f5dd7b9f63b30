package io.sandsweep.orchestrator.nomad;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.orchestrator.Authorities;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.util.HostPath;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** TLS from Nomad's variables. The files are sandsweep's own, not the host's, and are read once. */
final class NomadTls {
  private static final int MAX_FILE_BYTES = 4 << 20;

  private NomadTls() {}

  static SSLContext context(NomadVariables variables) throws IOException {
    try {
      X509TrustManager trust = trust(variables);
      Optional<String> name = variables.get("NOMAD_TLS_SERVER_NAME");
      if (variables.isTrue("NOMAD_SKIP_VERIFY")) {
        trust = new ServerCheck((chain, kind) -> {});
      } else if (name.isPresent()) {
        trust = ServerCheck.named(name.get(), trust);
      }
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(identity(variables), new TrustManager[] {trust}, null);
      return context;
    } catch (GeneralSecurityException failure) {
      throw new IOException("cannot set up TLS for Nomad: " + failure.getMessage(), failure);
    }
  }

  private static X509TrustManager trust(NomadVariables variables)
      throws IOException, GeneralSecurityException {
    var authorities = new ArrayList<Certificate>();
    Optional<String> file = variables.get("NOMAD_CACERT");
    Optional<String> directory = variables.get("NOMAD_CAPATH");
    if (file.isPresent()) {
      authorities.addAll(certificates("NOMAD_CACERT", HostPath.of(file.get())));
    } else if (directory.isPresent()) {
      for (FileType type : List.of(FileType.REGULAR, FileType.SYMLINK)) {
        for (HostPath each : Listing.of(HostPath.of(directory.get()), type)) {
          authorities.addAll(certificates("NOMAD_CAPATH", each));
        }
      }
      if (authorities.isEmpty()) {
        throw new IOException("NOMAD_CAPATH: there is no file in " + directory.get());
      }
    }
    if (!authorities.isEmpty()) {
      return Authorities.only(authorities);
    }
    var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init((KeyStore) null);
    return (X509TrustManager) factory.getTrustManagers()[0];
  }

  private static KeyManager[] identity(NomadVariables variables)
      throws IOException, GeneralSecurityException {
    Optional<HostPath> certificate = variables.get("NOMAD_CLIENT_CERT").map(HostPath::of);
    Optional<HostPath> key = variables.get("NOMAD_CLIENT_KEY").map(HostPath::of);
    if (certificate.isEmpty() && key.isEmpty()) {
      return new KeyManager[0];
    }
    if (certificate.isEmpty() || key.isEmpty()) {
      throw new IOException("set both NOMAD_CLIENT_CERT and NOMAD_CLIENT_KEY, or neither");
    }
    List<Certificate> chain = certificates("NOMAD_CLIENT_CERT", certificate.get());
    char[] password = "in memory only".toCharArray();
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    store.setKeyEntry(
        "client", privateKey(key.get(), chain.get(0)), password, chain.toArray(Certificate[]::new));
    var factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    factory.init(store, password);
    return factory.getKeyManagers();
  }

  private static List<Certificate> certificates(String variable, HostPath file) throws IOException {
    try {
      var in = new ByteArrayInputStream(read(variable, file));
      List<Certificate> found =
          List.copyOf(CertificateFactory.getInstance("X.509").generateCertificates(in));
      if (!found.isEmpty()) {
        return found;
      }
    } catch (CertificateException malformed) {
      // The same as none.
    }
    throw new IOException(variable + ": there is no certificate in " + file);
  }

  private static PrivateKey privateKey(HostPath file, Certificate owner) throws IOException {
    return PemKey.parse(new String(read("NOMAD_CLIENT_KEY", file), US_ASCII), owner)
        .orElseThrow(
            () ->
                new IOException(
                    "NOMAD_CLIENT_KEY: "
                        + file
                        + " holds no unencrypted PEM key of the certificate's kind"));
  }

  private static byte[] read(String variable, HostPath file) throws IOException {
    try {
      return Fd.readFile(file, MAX_FILE_BYTES);
    } catch (SystemCallException failure) {
      throw new IOException(variable + ": " + failure.getMessage(), failure);
    }
  }
}
