package io.sandsweep.orchestrator.kubernetes;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.sandsweep.linux.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.exc.StreamConstraintsException;

/** Builds the fabric8 client, and puts its failures into one line. */
final class ApiClient {
  private static final int TIMEOUT_MILLIS = 10_000;
  private static final int MAX_MESSAGE_CHARS = 300;

  private ApiClient() {}

  /**
   * Without a file: {@code $KUBECONFIG}, {@code ~/.kube/config}, then the pod's service account.
   */
  static KubernetesClient create(@Nullable Path kubeconfig, @Nullable String context)
      throws IOException {
    return create(kubeconfig, context, new KubernetesSerialization());
  }

  static KubernetesClient create(
      @Nullable Path kubeconfig, @Nullable String context, KubernetesSerialization serialization)
      throws IOException {
    if (kubeconfig != null && !(Files.isRegularFile(kubeconfig) && Files.isReadable(kubeconfig))) {
      throw new IOException("cannot read the kubeconfig " + kubeconfig);
    }
    try {
      Config config =
          kubeconfig == null
              ? Config.autoConfigure(context)
              : Config.fromKubeconfig(context, kubeconfig.toFile());
      if (kubeconfig != null && config.getCurrentContext() == null) {
        throw new IOException("the kubeconfig " + kubeconfig + " has no current context");
      }
      config.setUserAgent("sandsweep");
      config.setConnectionTimeout(TIMEOUT_MILLIS);
      config.setRequestTimeout(TIMEOUT_MILLIS);
      // Callers have backoffs of their own, and must hear of a failure at once.
      config.setRequestRetryBackoffLimit(0);
      return new KubernetesClientBuilder()
          .withConfig(config)
          .withKubernetesSerialization(serialization)
          .withHttpClientFactory(new JdkHttpClientFactory())
          .withHttpClientBuilderConsumer(
              http -> http.addOrReplaceInterceptor("reply-limit", new ReplyLimit()))
          .build();
    } catch (RuntimeException malformed) {
      // Not the parser's message, which quotes the file, and so perhaps a credential.
      throw new IOException(
          "cannot use the kubeconfig"
              + (kubeconfig == null ? "" : " " + kubeconfig)
              + ": "
              + rootOf(malformed).getClass().getSimpleName(),
          malformed);
    }
  }

  static String describe(RuntimeException failure) {
    String text;
    if (failure instanceof KubernetesClientException refusal && refusal.getCode() > 0) {
      String message = refusal.getStatus() == null ? null : refusal.getStatus().getMessage();
      text = "it answered " + refusal.getCode() + (message == null ? "" : ": " + message);
    } else {
      Throwable root = rootOf(failure);
      text =
          root instanceof ReplyLimit.ExceededException tooLarge
              ? tooLarge.getMessage()
              : root.getClass().getSimpleName()
                  + (root.getMessage() == null ? "" : ": " + root.getMessage());
    }
    return Text.inert(text.substring(0, Math.min(text.length(), MAX_MESSAGE_CHARS)));
  }

  /** Whether a smaller page might be accepted. */
  static boolean isTooLarge(RuntimeException failure) {
    Throwable root = rootOf(failure);
    return root instanceof ReplyLimit.ExceededException
        || root instanceof StreamConstraintsException;
  }

  private static Throwable rootOf(Throwable failure) {
    Throwable cause = failure.getCause();
    // What lies below a refused connection says less than it does.
    return cause == null || failure instanceof java.net.ConnectException ? failure : rootOf(cause);
  }
}
