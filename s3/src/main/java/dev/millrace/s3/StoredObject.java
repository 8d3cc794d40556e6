package dev.millrace.s3;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.RetryableException;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;

/** One version of an object. Reads name its tag, so they never mix it with the next. */
record StoredObject(Location at, @Nullable String tag, long size) {
  /** The answer to a ranged read. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Range(StoredObject object, byte[] bytes) {}

  /** Reads the start of whatever version is there, which also tells its tag and size. */
  static Range open(S3Client client, Location at, int count) {
    try {
      return fetch(client, at, null, 0, count);
    } catch (MillraceException e) {
      if (Location.status(e) == Location.RANGE_NOT_SATISFIABLE) {
        return new Range(new StoredObject(at, null, 0), new byte[0]);
      }
      throw e;
    }
  }

  /** Reads bytes that the object is known to have. */
  byte[] read(S3Client client, long offset, int count) {
    if (count == 0) {
      return new byte[0];
    }
    try {
      Range range = fetch(client, at, tag, offset, count);
      if (range.bytes.length == count && range.object.size == size) {
        return range.bytes;
      }
    } catch (MillraceException e) {
      int status = Location.status(e);
      if (status != Location.PRECONDITION_FAILED && status != Location.RANGE_NOT_SATISFIABLE) {
        throw e;
      }
    }
    throw StatusCode.ABORTED.error("It was replaced while it was being read. Open it again.");
  }

  private static Range fetch(
      S3Client client, Location at, @Nullable String tag, long offset, int count) {
    var request =
        GetObjectRequest.builder()
            .bucket(at.bucket())
            .key(at.key())
            .ifMatch(tag)
            .range("bytes=" + offset + "-" + (offset + count - 1))
            .build();
    return at.request(() ->
        client.getObject(request, (answer, body) -> receive(at, offset, count, answer, body)));
  }

  private static Range receive(
      Location at, long offset, int count, GetObjectResponse answer, InputStream body)
      throws IOException {
    String range = answer.contentRange();
    long length = answer.contentLength();
    if (length > count
        || (range == null ? offset > 0 : !range.startsWith("bytes " + offset + "-"))) {
      throw new IOException("it ignores the range of a read");
    }
    long size = range == null ? length : Long.parseLong(range.substring(range.indexOf('/') + 1));
    byte[] bytes = new byte[(int) length];
    try {
      if (body.readNBytes(bytes, 0, bytes.length) < bytes.length) {
        throw new EOFException("the answer was cut short");
      }
    } catch (IOException e) {
      throw RetryableException.create("The connection broke.", e);
    }
    return new Range(new StoredObject(at, answer.eTag(), size), bytes);
  }
}
