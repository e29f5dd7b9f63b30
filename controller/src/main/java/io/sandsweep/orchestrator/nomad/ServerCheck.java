package io.sandsweep.orchestrator.nomad;

import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;
import javax.net.ssl.X509TrustManager;

/**
 * Replaces the JDK's check of a server, which compares its certificate with the URL's host. Nomad's
 * certificates name a role, such as {@code client.global.nomad}.
 */
final class ServerCheck extends X509ExtendedTrustManager {
  private static final Integer DNS_NAME = 2;

  interface Rule {
    void check(X509Certificate[] chain, String kind) throws CertificateException;
  }

  private final Rule rule;

  ServerCheck(Rule rule) {
    this.rule = rule;
  }

  static ServerCheck named(String name, X509TrustManager authorities) {
    String wildcard = name.replaceFirst("^[^.]+\\.", "*.");
    return new ServerCheck(
        (chain, kind) -> {
          authorities.checkServerTrusted(chain, kind);
          Collection<List<?>> names = chain[0].getSubjectAlternativeNames();
          if (names == null
              || names.stream()
                  .filter(entry -> DNS_NAME.equals(entry.get(0)))
                  .map(entry -> String.valueOf(entry.get(1)))
                  .noneMatch(dns -> dns.equalsIgnoreCase(name) || dns.equalsIgnoreCase(wildcard))) {
            throw new CertificateException("the agent's certificate is not for " + name);
          }
        });
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String kind) throws CertificateException {
    rule.check(chain, kind);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String kind, Socket socket)
      throws CertificateException {
    rule.check(chain, kind);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String kind, SSLEngine engine)
      throws CertificateException {
    rule.check(chain, kind);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String kind) throws CertificateException {
    throw new CertificateException("sandsweep accepts no TLS clients");
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String kind, Socket socket)
      throws CertificateException {
    checkClientTrusted(chain, kind);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String kind, SSLEngine engine)
      throws CertificateException {
    checkClientTrusted(chain, kind);
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return new X509Certificate[0];
  }
}
