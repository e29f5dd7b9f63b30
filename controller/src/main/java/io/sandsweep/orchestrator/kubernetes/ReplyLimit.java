package io.sandsweep.orchestrator.kubernetes;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.Interceptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Cuts off a reply that the heap could not hold: fabric8 gathers each whole, and then copies it.
 */
final class ReplyLimit implements Interceptor {
  private static final int MAX_MEBIBYTES = 16;

  static final class ExceededException extends IOException {
    @Override
    public String getMessage() {
      return "its reply is larger than " + MAX_MEBIBYTES + " MiB";
    }
  }

  @Override
  public AsyncBody.Consumer<List<ByteBuffer>> consumer(
      AsyncBody.Consumer<List<ByteBuffer>> next, HttpRequest request) {
    if (String.valueOf(request.uri().getQuery()).contains("watch=true")) {
      // It has no end, and is passed on line by line.
      return next;
    }
    var received = new AtomicLong();
    return new AsyncBody.Consumer<>() {
      @Override
      public void consume(List<ByteBuffer> buffers, AsyncBody body) throws Exception {
        buffers.forEach(buffer -> received.addAndGet(buffer.remaining()));
        if (received.get() > MAX_MEBIBYTES << 20) {
          throw new ExceededException();
        }
        next.consume(buffers, body);
      }

      @Override
      public <U> U unwrap(Class<U> type) {
        return next.unwrap(type);
      }
    };
  }
}
