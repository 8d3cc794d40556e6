/** The {@code s3://} file system, for Amazon S3 and the stores that speak its protocol. */
// The AWS SDK has no descriptors, and the digit in our name is no version.
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
module dev.millrace.s3 {
  requires transitive dev.millrace;
  requires transitive software.amazon.awssdk.services.s3;
  requires org.slf4j; // For the SDK, which cannot ask for it.
  requires software.amazon.awssdk.auth;
  requires software.amazon.awssdk.awscore;
  requires software.amazon.awssdk.core;
  requires software.amazon.awssdk.http;
  requires software.amazon.awssdk.http.urlconnection;
  requires software.amazon.awssdk.identity.spi;
  requires software.amazon.awssdk.regions;
  requires software.amazon.awssdk.retries;
  requires software.amazon.awssdk.retries.api;
  requires software.amazon.awssdk.utils;
  requires static com.google.errorprone.annotations;

  exports dev.millrace.s3;

  provides dev.millrace.fs.SchemeProvider with
      dev.millrace.s3.internal.S3Provider;
}
