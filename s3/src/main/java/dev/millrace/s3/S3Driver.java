package dev.millrace.s3;

import dev.millrace.fs.FileDriver;
import dev.millrace.fs.Schemes;
import java.net.URI;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * Creates drivers for S3, to be given to {@link Schemes#register}. Any scheme will do, so one
 * process can use several stores.
 *
 * {@snippet :
 * Schemes.register("lake", S3Driver.at(URI.create("https://lake.internal"), "us-east-1", id, secret));
 * Path data = Schemes.path("lake://bucket/train");
 * }
 */
public final class S3Driver {
  private S3Driver() {}

  /**
   * Returns a driver that finds its credentials, region and endpoint as AWS's own tools do. It is
   * what serves {@code s3://} unless another has been registered.
   */
  public static FileDriver fromEnvironment() {
    return using(Clients.fromEnvironment());
  }

  /** Returns a driver for the server at an endpoint, which it calls with these keys. */
  public static FileDriver at(URI endpoint, String region, String accessKeyId, String secretKey) {
    return using(Clients.at(endpoint, region, accessKeyId, secretKey));
  }

  /** Returns a driver that uses a client of your own, with its retries, and never closes it. */
  public static FileDriver using(S3Client client) {
    return new Store(client, Store.PART_BYTES, Store.PAGE_KEYS);
  }
}
