package dev.millrace.s3.internal;

import dev.millrace.fs.FileDriver;
import dev.millrace.fs.SchemeProvider;
import dev.millrace.s3.S3Driver;

/** Offers {@code s3://}, and loads nothing of the SDK until that is used. */
public final class S3Provider implements SchemeProvider {
  @Override
  public String scheme() {
    return "s3";
  }

  @Override
  public FileDriver createDriver() {
    return S3Driver.fromEnvironment();
  }
}
