package dev.millrace.s3;

import java.net.URI;
import java.util.Map;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

/** Dummy keys, with every setting given, so that the SDK looks nowhere else. */
final class TestAccount {
  static final String KEY_ID = "test-key";
  static final String SECRET = "test-secret";
  static final String REGION = "us-east-1";

  private TestAccount() {}

  private static void isolate() {
    Map.of(
            "aws.configFile", "target/no-aws-config",
            "aws.sharedCredentialsFile", "target/no-aws-credentials",
            "aws.disableEc2Metadata", "true",
            "http.nonProxyHosts", "127.0.0.1")
        .forEach(System::setProperty);
  }

  /** Points {@code s3://} at a server. */
  static void configure(URI endpoint) {
    isolate();
    Map.of(
            "aws.endpointUrlS3", endpoint.toString(),
            "aws.region", REGION,
            "aws.accessKeyId", KEY_ID,
            "aws.secretAccessKey", SECRET)
        .forEach(System::setProperty);
  }

  static S3ClientBuilder client(URI endpoint, int attempts) {
    isolate();
    return Clients.at(Clients.builder(attempts), endpoint)
        .region(Region.of(REGION))
        .credentialsProvider(
            StaticCredentialsProvider.create(AwsBasicCredentials.create(KEY_ID, SECRET)));
  }
}
