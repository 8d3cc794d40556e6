package com.example.digits;

import static dev.millrace.Tf.tensor;

import dev.millrace.model.SavedModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Takes the digits model and a drawing, and prints what the model makes of it. */
public final class ReadDigit {
  private ReadDigit() {}

  public static void main(String[] args) throws IOException {
    SavedModel model = SavedModel.load(Path.of(args[0]));
    String drawing = Files.readString(Path.of(args[1]));
    model
        .call(Map.of("drawing", tensor(drawing)))
        .forEach((name, value) -> IO.println(name + ": " + value));
  }
}
