package dev.millrace.benchmarks;

import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.INT64;
import static dev.millrace.types.DType.STRING;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.data.Dataset;
import dev.millrace.data.Feature;
import dev.millrace.types.Compression;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * Millrace's side of {@code benchmarks/data_race.py}. For each line of input, which is a task, a
 * kind of record, a TFRecord file and an output folder with tabs between them, it prints the
 * seconds that the task took.
 */
public final class DataRates {
  private static final int SHUFFLE = 10_000;
  private static final int BATCH = 256;

  private DataRates() {}

  public static void main(String[] args) throws IOException {
    var lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = lines.readLine()) != null; ) {
      String[] words = line.split("\t", -1);
      long start = System.nanoTime();
      run(words[0], features(words[1]), Dataset.tfRecords(Path.of(words[2])), Path.of(words[3]));
      System.out.println((System.nanoTime() - start) / 1e9);
    }
  }

  private static Map<String, Feature> features(String kind) {
    if (kind.equals("vectors")) {
      return Map.of("x", Feature.fixed(FLOAT32, 256), "y", Feature.fixed(INT64));
    }
    Map<String, Feature> features = new HashMap<>();
    for (int i = 0; i < 8; i++) {
      features.put("number" + i, Feature.fixed(FLOAT32));
      features.put("id" + i, Feature.fixed(INT64));
      features.put("word" + i % 4, Feature.fixed(STRING));
    }
    return features;
  }

  private static void run(String task, Map<String, Feature> features, Dataset records, Path out) {
    switch (task) {
      case "parse, shuffle, batch" ->
          records.parseExample(features).shuffle(SHUFFLE).batch(BATCH).prefetch().forEach(_ -> {});
      case "shuffle, batch, parse" ->
          records.shuffle(SHUFFLE).batch(BATCH).parseExample(features).prefetch().forEach(_ -> {});
      case "snapshot records" -> records.snapshot(out).batch(BATCH).forEach(_ -> {});
      default ->
          records
              .batch(BATCH)
              .parseExample(features)
              .save(out, Compression.named(task.replace("save batches, ", "")));
    }
  }
}
