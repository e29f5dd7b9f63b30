package io.sandsweep.orchestrator.kubernetes.api;

import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.ReplyBody;
import io.sandsweep.util.Fields;
import java.io.IOException;
import java.net.http.HttpTimeoutException;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * A collection in the API, of which one object at a time is in memory.
 *
 * @param plural the resource's name
 * @param query its path and selectors, ending in "?" or "&amp;"
 * @param fields what is kept of each object
 */
public record ApiList(String plural, String query, Fields fields) {
  private static final int PAGE_SIZE = 250;

  /** A page that is longer has very large objects, and might not arrive within its deadline. */
  private static final long LONGEST_PAGE_BYTES = 16 << 20;

  private static final int SMALL_PAGE_SIZE = 10;

  /** All pages together may take as long as this many requests. */
  private static final int TIMEOUTS_PER_LIST = 6;

  private static final Fields ANY_OBJECT = Fields.of("kind");

  /** {@code prefix} is the path up to the resource's name, such as "api/v1". */
  public static ApiList of(String prefix, String plural, Fields fields) {
    return new ApiList(plural, prefix + "/" + plural + "?", fields);
  }

  public ApiList withFields(String selector) {
    return with("fieldSelector", selector);
  }

  public ApiList withLabels(String selector) {
    return with("labelSelector", selector);
  }

  private ApiList with(String parameter, String value) {
    return value.isEmpty()
        ? this
        : new ApiList(plural, query + parameter + "=" + JsonApi.segment(value) + "&", fields);
  }

  /**
   * Gives a receiver every object, or fails. The request has no resourceVersion, so the answer is
   * the latest. A list that has to start again gets a new receiver.
   */
  public <T extends Fields.Receiver> T read(ApiClient api, Supplier<T> receivers)
      throws IOException {
    ClockReading deadline = ClockReading.now().plus(api.timeout().multipliedBy(TIMEOUTS_PER_LIST));
    try {
      return readPages(api, receivers.get(), PAGE_SIZE, LONGEST_PAGE_BYTES, deadline);
    } catch (ReplyBody.TooLongException largeObjects) {
      return readPages(api, receivers.get(), SMALL_PAGE_SIZE, ReplyBody.ANY_LENGTH, deadline);
    }
  }

  /**
   * A version from which to watch. Only a list at version 0 comes from the server's cache, and so
   * costs etcd nothing. That list has no pages, so one that is too long gives way to one object.
   */
  String recentVersion(ApiClient api) throws IOException {
    var bare = new ApiList(plural, query, ANY_OBJECT);
    JsonNode page;
    try {
      page = bare.readPage(api, "resourceVersion=0", LONGEST_PAGE_BYTES, object -> {});
    } catch (ReplyBody.TooLongException largeObjects) {
      page = bare.readPage(api, "limit=1", ReplyBody.ANY_LENGTH, object -> {});
    }
    return Fields.text(page, "/metadata/resourceVersion");
  }

  private <T extends Fields.Receiver> T readPages(
      ApiClient api, T receiver, int size, long mostBytes, ClockReading deadline)
      throws IOException {
    String position = "";
    while (!ClockReading.now().reached(deadline)) {
      JsonNode page = readPage(api, "limit=" + size + position, mostBytes, receiver);
      String next = Fields.text(page, "/metadata/continue");
      if (next.isEmpty()) {
        return receiver;
      }
      position = "&continue=" + JsonApi.segment(next);
    }
    throw new HttpTimeoutException("the list of " + plural + " did not end in time");
  }

  private JsonNode readPage(
      ApiClient api, String parameters, long mostBytes, Fields.Receiver receiver)
      throws IOException {
    Fields wanted =
        fields.ofEachElement().under("items", "metadata.resourceVersion", "metadata.continue");
    try (ReplyBody body = api.open(query + parameters, mostBytes)) {
      JsonNode page = wanted.read(body, receiver);
      // "{}" from a confused proxy would otherwise read as a list with nothing in it.
      if (!(page.path("items").isArray() || page.path("items").isNull())
          || Fields.text(page, "/metadata/resourceVersion").isEmpty()) {
        throw new IOException("the answer is not a list of " + plural);
      }
      return page;
    }
  }
}
