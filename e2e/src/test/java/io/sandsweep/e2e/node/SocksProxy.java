package io.sandsweep.e2e.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sandsweep.e2e.api.FakeApi;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.concurrent.atomic.AtomicInteger;

/** A bastion on loopback, which leads only to the fake API, and counts the execs that pass. */
public final class SocksProxy implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final ServerSocket server = Io.get(() -> new ServerSocket(0, 500, LOOPBACK));
  private final AtomicInteger execs = new AtomicInteger();
  private final int apiPort;

  public SocksProxy(FakeApi api) {
    apiPort = URI.create(api.url()).getPort();
    inBackground(
        () -> {
          while (!server.isClosed()) {
            Socket client = server.accept();
            inBackground(() -> tunnel(client));
          }
        });
  }

  public String url() {
    return "socks5://127.0.0.1:" + server.getLocalPort();
  }

  public int execs() {
    return execs.get();
  }

  private void tunnel(Socket client) throws IOException {
    try (client;
        var api = new Socket(LOOPBACK, apiPort)) {
      InputStream in = client.getInputStream();
      OutputStream out = client.getOutputStream();
      // RFC 1928: the ways to authenticate, and then a request for an IPv4 address.
      in.skipNBytes(in.readNBytes(2)[1]);
      out.write(new byte[] {5, 0});
      in.skipNBytes(10);
      out.write(new byte[] {5, 0, 0, 1, 0, 0, 0, 0, 0, 0});
      inBackground(
          () -> {
            try (client) {
              api.getInputStream().transferTo(out);
            }
          });
      byte[] buffer = new byte[1 << 16];
      for (int length = in.read(buffer); length > 0; length = in.read(buffer)) {
        if (new String(buffer, 0, length, ISO_8859_1).contains("/exec?")) {
          execs.incrementAndGet();
        }
        api.getOutputStream().write(buffer, 0, length);
      }
    }
  }

  private interface Work {
    void run() throws IOException;
  }

  private static void inBackground(Work work) {
    var thread =
        new Thread(
            () -> {
              try {
                work.run();
              } catch (IOException closed) {
                // One end has hung up.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() {
    Io.run(server::close);
  }
}
