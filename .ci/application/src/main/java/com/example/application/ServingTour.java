package com.example.application;

import static dev.millrace.Tf.tensor;

import dev.millrace.serving.ModelRepository;
import dev.millrace.serving.ModelSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Calls a model through a repository. */
public final class ServingTour {
  private ServingTour() {}

  /** Takes the digits model and a drawing. */
  public static void main(String[] args) throws IOException {
    try (var models = ModelRepository.create()) {
      models
          .watch(ModelSource.of("digits", Path.of(args[0])).withWarmUp(false))
          .callAsync(Map.of("drawing", tensor(Files.readString(Path.of(args[1])))))
          .join()
          .forEach((name, value) -> IO.println(name + ": " + value));
    }
  }
}
