package io.sandsweep.e2e.deploy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * TLS in front of the fake API, since a pod speaks nothing else to it. The key is EC, as k3s's is.
 */
final class TlsFront implements AutoCloseable {
  private static final String PASSWORD = "throwaway";

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final ServerSocket server;
  private final String certificate;

  TlsFront(URI backend, Path keyFile) throws IOException, GeneralSecurityException {
    Exec.run(
            Path.of(System.getProperty("java.home"), "bin/keytool"),
            "-genkeypair",
            "-keyalg",
            "EC",
            "-alias",
            "api",
            "-dname",
            "CN=api",
            "-ext",
            "san=ip:127.0.0.1",
            "-keystore",
            keyFile,
            "-storepass",
            PASSWORD)
        .succeeds();
    var keys = KeyStore.getInstance(keyFile.toFile(), PASSWORD.toCharArray());
    var managers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    managers.init(keys, PASSWORD.toCharArray());
    var tls = SSLContext.getInstance("TLS");
    tls.init(managers.getKeyManagers(), null, null);

    certificate = Base64.getMimeEncoder().encodeToString(keys.getCertificate("api").getEncoded());
    server =
        tls.getServerSocketFactory().createServerSocket(0, 0, InetAddress.getLoopbackAddress());
    threads.execute(() -> accept(backend));
  }

  int port() {
    return server.getLocalPort();
  }

  String certificatePem() {
    return "-----BEGIN CERTIFICATE-----\n" + certificate + "\n-----END CERTIFICATE-----\n";
  }

  @Override
  public void close() throws IOException {
    server.close();
    threads.shutdown();
  }

  private void accept(URI backend) {
    try {
      while (!server.isClosed()) {
        Socket client = server.accept();
        var api = new Socket(backend.getHost(), backend.getPort());
        threads.execute(() -> pipe(client, api));
        threads.execute(() -> pipe(api, client));
      }
    } catch (IOException closed) {
      // The test is over.
    }
  }

  private static void pipe(Socket from, Socket to) {
    try (from;
        to) {
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException closed) {
      // One side hung up, and the other now sees it.
    }
  }
}
