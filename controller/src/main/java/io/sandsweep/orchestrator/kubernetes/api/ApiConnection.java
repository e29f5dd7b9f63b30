package io.sandsweep.orchestrator.kubernetes.api;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.internal.CertUtils;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.sandsweep.orchestrator.Authorities;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Collection;
import java.util.List;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/** fabric8's HTTP client for a cluster: it adds the credentials, and knows the proxy and TLS. */
public record ApiConnection(Config config, HttpClient http) {
  private static final int CONNECT_TIMEOUT_MILLIS = 10_000;

  /**
   * Without a file: {@code $KUBECONFIG}, {@code ~/.kube/config}, then the pod's service account.
   */
  public static ApiConnection of(@Nullable Path kubeconfig) throws IOException {
    if (kubeconfig != null && !(Files.isRegularFile(kubeconfig) && Files.isReadable(kubeconfig))) {
      throw new IOException("cannot read the kubeconfig " + kubeconfig);
    }
    try {
      Config config =
          kubeconfig == null
              ? Config.autoConfigure(null)
              : Config.fromKubeconfig(null, kubeconfig.toFile());
      if (kubeconfig != null && config.getCurrentContext() == null) {
        throw new IOException("the kubeconfig " + kubeconfig + " has no current context");
      }
      return of(config);
    } catch (RuntimeException | GeneralSecurityException malformed) {
      // Not the parser's message, which quotes the file, and so perhaps a credential.
      throw new IOException(
          "cannot use the kubeconfig"
              + (kubeconfig == null ? "" : " " + kubeconfig)
              + ": "
              + ApiFailure.rootOf(malformed).getClass().getSimpleName(),
          malformed);
    }
  }

  public static ApiConnection of(Config config) throws IOException, GeneralSecurityException {
    config.setUserAgent("sandsweep");
    config.setConnectionTimeout(CONNECT_TIMEOUT_MILLIS);
    // Callers have backoffs of their own, and must hear of a failure at once.
    config.setRequestRetryBackoffLimit(0);
    // With HTTP/2 every request would stay on one connection, even after that has died.
    config.setHttp2Disable(true);
    return new ApiConnection(config, builder(config).build());
  }

  /**
   * Where a cluster names its authority, kubectl trusts that one alone. fabric8 would add the
   * JDK's, which widens the trust and costs megabytes.
   */
  private static HttpClient.Builder builder(Config config)
      throws IOException, GeneralSecurityException {
    var factory = new JdkHttpClientFactory();
    boolean namesOne = config.getCaCertData() != null || config.getCaCertFile() != null;
    if (config.isTrustCerts()
        || config.getTrustStoreFile() != null
        || !(namesOne || config.getMasterUrl().startsWith("http:"))) {
      return factory.newBuilder(config);
    }
    TrustManager[] trust = {Authorities.only(namesOne ? authorities(config) : List.of())};
    // This only keeps newBuilder from loading the JDK's authorities: its trust is replaced below.
    config.setTrustCerts(true);
    HttpClient.Builder builder = factory.newBuilder(config);
    config.setTrustCerts(false);
    return builder.sslContext(SSLUtils.keyManagers(config), trust);
  }

  private static Collection<? extends Certificate> authorities(Config config)
      throws IOException, GeneralSecurityException {
    try (InputStream pem =
        CertUtils.getInputStreamFromDataOrFile(config.getCaCertData(), config.getCaCertFile())) {
      return CertificateFactory.getInstance("X.509").generateCertificates(pem);
    }
  }
}
