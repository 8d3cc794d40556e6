package dev.millrace.s3;

import dev.millrace.fs.Schemes;
import dev.millrace.fs.contract.FileSystemSuite;
import java.nio.file.Path;

/** Runs the suite on {@code s3://}, as a user gets it. */
class S3SuiteTest extends FileSystemSuite {
  @Override
  protected Path base() throws Exception {
    SeaweedFs.endpoint();
    return Schemes.path("s3://" + SeaweedFs.BUCKET);
  }

  @Override
  public boolean renamesDirectories() {
    return false;
  }
}
