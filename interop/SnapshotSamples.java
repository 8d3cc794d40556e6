import static dev.millrace.Tf.byteStrings;
import static dev.millrace.Tf.tensor;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.INT64;
import static dev.millrace.types.DType.STRING;

import dev.millrace.Example;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.data.Dataset;
import dev.millrace.data.Element;
import dev.millrace.data.Feature;
import dev.millrace.data.TfRecordWriter;
import dev.millrace.data.TfRecords;
import dev.millrace.types.Compression;
import dev.millrace.types.MillraceException;

/**
 * Writes datasets and TFRecord files into the folder OUT for check_snapshots.py, copies those in
 * the folder IN, and runs the pipelines there. Usage: SnapshotSamples.java IN OUT
 */
void main(String[] arguments) throws IOException {
  Path in = Path.of(arguments[0]);
  Path out = Path.of(arguments[1]);
  for (Compression compression : Compression.values()) {
    Path records = out.resolve(compression + ".tfrecord");
    writeExamples(records, compression);
    parsed(records).save(out.resolve("parsed_" + compression), compression);
    Dataset.range(0).save(out.resolve("empty_" + compression), compression);
    Dataset.load(in.resolve("saved_" + compression))
        .save(out.resolve("copied_" + compression), compression);
    try (TfRecordWriter copy = TfRecords.writer(out.resolve(compression + ".copy"), compression)) {
      TfRecords.read(in.resolve(compression + ".tfrecord")).forEach(copy::write);
    }
  }
  Dataset.range(10).save(out.resolve("sharded"), Compression.NONE, e -> e.tensor().floorMod(3));
  try (DirectoryStream<Path> graphs = Files.newDirectoryStream(in, "*.graph")) {
    for (Path graph : graphs) {
      Files.writeString(out.resolve(graph.getFileName() + ".status"), run(graph, out));
    }
  }
}

/** The last example is larger than the Snappy blocks that TensorFlow reads. */
void writeExamples(Path file, Compression compression) {
  try (TfRecordWriter writer = TfRecords.writer(file, compression)) {
    for (int i = 0; i < 5; i++) {
      writer.write(
          Example.of("x", i, 0.5f)
              .with("text", "naïve".repeat(i < 4 ? i : 100_000))
              .with("ids", LongStream.range(0, i).toArray())
              .with("tags", Collections.nCopies(i % 3, "tag").toArray(String[]::new)));
    }
  }
}

Dataset parsed(Path file) {
  Map<String, Feature> features =
      Map.of(
          "x", Feature.fixed(FLOAT32, 2),
          "text", Feature.fixed(STRING),
          "ids", Feature.ragged(INT64),
          "tags", Feature.sparse(STRING));
  return Dataset.tfRecords(file)
      .batch(2)
      .parseExample(features)
      .map(e -> Element.of(List.of(e.get("x").greater(1), e)));
}

/** Reads a serialized pipeline of strings to its end, and returns the name of the status. */
String run(Path graph, Path out) throws IOException {
  try {
    Tensor dataset = Raw.datasetFromGraph(byteStrings(Files.readAllBytes(graph)).reshape());
    Raw.datasetToTFRecord(dataset, tensor(out.resolve("drained").toString()), tensor(""));
    return "OK";
  } catch (MillraceException e) {
    return e.code() + " " + e.getMessage();
  }
}
