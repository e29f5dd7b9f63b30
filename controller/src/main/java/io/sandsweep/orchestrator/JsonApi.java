package io.sandsweep.orchestrator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sandsweep.util.Fields;
import io.sandsweep.util.Text;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * An HTTP API that is only ever read. A reply is parsed as it arrives, within a deadline, and no
 * part of one is quoted in an error: it may hold a job's secrets.
 */
public final class JsonApi {
  public static final Duration TIMEOUT = Duration.ofSeconds(15);

  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);
  private static final int MAX_REFUSAL_BYTES = 256;

  /** A 200, read to its end. */
  public record Reply(JsonNode json, HttpHeaders headers) {}

  /** Any other status. Redirects are among them, so credentials go to one address only. */
  public static final class Refusal extends IOException {
    private final int status;
    private final String body;

    private Refusal(String request, int status, String body) {
      super(request + " answered " + status);
      this.status = status;
      this.body = body;
    }

    public int status() {
      return status;
    }

    public boolean says(String words) {
      return body.contains(words);
    }
  }

  private final String address;
  private final Map<String, String> headers;
  private final HttpClient client;
  private final RetryAfter pause = new RetryAfter();

  /**
   * {@code url} may hold {@code user:password@}, for basic authentication.
   *
   * @param option where the URL came from, for errors
   */
  public JsonApi(String option, String url, Map<String, String> headers, @Nullable SSLContext tls)
      throws IOException {
    URI uri = parse(option, url);
    this.address =
        uri.getScheme()
            + "://"
            + uri.getRawAuthority().replaceFirst(".*@", "")
            + uri.getRawPath().replaceFirst("/+$", "");
    this.headers = new HashMap<>(uri.getUserInfo() == null ? Map.of() : basic(uri.getUserInfo()));
    this.headers.putAll(headers);
    HttpClient.Builder builder =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .connectTimeout(CONNECT_TIMEOUT);
    this.client = (tls == null ? builder : builder.sslContext(tls)).build();
  }

  private static URI parse(String option, String url) throws IOException {
    try {
      var uri = new URI(url);
      if (url.matches("https?://[^?#]+") && uri.getHost() != null && uri.getPort() <= 65_535) {
        return uri;
      }
    } catch (URISyntaxException malformed) {
      // Its message would repeat the URL, and with it any password.
    }
    throw new IOException(option + ": not a URL of the form http[s]://HOST[:PORT]");
  }

  public static Map<String, String> basic(String userAndPassword) {
    return Map.of(
        "Authorization",
        "Basic " + Base64.getEncoder().encodeToString(userAndPassword.getBytes(UTF_8)));
  }

  /** One name, safe to put in a path. */
  public static String segment(String name) {
    return URLEncoder.encode(name, UTF_8).replace("+", "%20");
  }

  /** Without credentials. */
  public String address() {
    return address;
  }

  public JsonNode get(String path, Fields fields) throws IOException {
    return get(path, fields, TIMEOUT).json();
  }

  /** {@code timeout} is for the whole reply. */
  public Reply get(String path, Fields fields, Duration timeout) throws IOException {
    return get(path, fields, timeout, element -> {});
  }

  /** The same, for {@code fields} that stream an array's elements. */
  public Reply get(String path, Fields fields, Duration timeout, Fields.Receiver elements)
      throws IOException {
    String what = "GET " + address + path;
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(address + path))
            .timeout(timeout)
            .header("Accept", "application/json");
    headers.forEach(request::header);
    try {
      pause.await();
      try (var body = new ReplyBody(ReplyBody.ANY_LENGTH, timeout)) {
        var response =
            body.awaitHeaders(
                client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofPublisher()));
        response.body().subscribe(body);
        if (response.statusCode() != 200) {
          pause.note(response.headers().allValues("Retry-After"));
          String said = new String(body.readNBytes(MAX_REFUSAL_BYTES), UTF_8);
          throw new Refusal(what, response.statusCode(), said);
        }
        return new Reply(fields.read(body, elements), response.headers());
      }
    } catch (Refusal refusal) {
      throw refusal;
    } catch (IOException failure) {
      throw new IOException(what + ": " + describe(failure), failure);
    }
  }

  private static String describe(IOException failure) {
    return failure instanceof ConnectException
        ? "cannot connect"
        : Text.inert(requireNonNullElse(failure.getMessage(), failure.toString()));
  }
}
