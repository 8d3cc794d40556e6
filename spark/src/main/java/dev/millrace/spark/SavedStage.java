package dev.millrace.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.ml.util.DefaultParamsReadable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.SparkSession;

/**
 * The folder of a saved {@link SavedModelTransformer}, on any of Hadoop's file systems: Spark's
 * metadata with the params, the model's archive, and the version of this layout.
 */
final class SavedStage {
  private static final String MODEL = "model.zip";
  private static final String VERSION = "version";
  private static final String CURRENT = "1";

  private SavedStage() {}

  private static FileSystem files(SparkSession spark, String folder) throws IOException {
    return new Path(folder).getFileSystem(spark.sessionState().newHadoopConf());
  }

  static final class Writer extends MLWriter {
    private final MLWriter params;
    private final ModelArchive archive;

    Writer(MLWriter params, ModelArchive archive) {
      this.params = params;
      this.archive = archive;
    }

    @Override
    public void saveImpl(String folder) {
      try {
        params.session(sparkSession()).save(folder);
        FileSystem files = files(sparkSession(), folder);
        try (OutputStream out = files.create(new Path(folder, MODEL))) {
          archive.writeTo(out);
        }
        try (OutputStream out = files.create(new Path(folder, VERSION))) {
          out.write((CURRENT + "\n").getBytes(UTF_8));
        }
      } catch (IOException e) {
        throw StatusCode.FAILED_PRECONDITION.error(
            e, "Cannot write %s: %s", folder, e.getMessage());
      }
    }
  }

  static final class Reader extends MLReader<SavedModelTransformer> {
    @Override
    public SavedModelTransformer load(String folder) {
      try {
        FileSystem files = files(sparkSession(), folder);
        requireKnownVersion(files, folder);
        var params = new DefaultParamsReadable<SavedModelTransformer>() {};
        try (InputStream in = files.open(new Path(folder, MODEL))) {
          return params.read().session(sparkSession()).load(folder).with(ModelArchive.read(in));
        }
      } catch (IOException e) {
        throw StatusCode.FAILED_PRECONDITION.error(
            e, "Cannot read a saved SavedModelTransformer from %s: %s", folder, e.getMessage());
      }
    }

    private static void requireKnownVersion(FileSystem files, String folder) throws IOException {
      try (InputStream in = files.open(new Path(folder, VERSION))) {
        String version = new String(in.readNBytes(16), UTF_8).strip();
        if (!version.equals(CURRENT)) {
          throw StatusCode.UNIMPLEMENTED.error(
              "%s has version %s of the format, and this release reads %s. Use a newer Millrace.",
              folder, version, CURRENT);
        }
      }
    }
  }
}
