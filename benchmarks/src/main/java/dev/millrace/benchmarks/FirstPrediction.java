package dev.millrace.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.tensorflow.Result;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.types.TFloat32;

/**
 * Times whole processes that load a model, predict once and exit: the {@code millrace} command, and
 * TensorFlow Java. Takes that command, the model, its one float32 input's name, and its width.
 */
public final class FirstPrediction {
  private static final int ROUNDS = 5;

  private FirstPrediction() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    String zeros = "[" + Arrays.toString(new int[Integer.parseInt(args[3])]) + "]";
    double ours = medianMillis(List.of(args[0], "run", args[1], "--input", args[2] + "=" + zeros));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = System.getProperty("java.class.path");
    double theirs =
        medianMillis(
            List.of(java, "-cp", classPath, Peer.class.getName(), args[1], args[2], args[3]));
    IO.println(
        String.format(
            Locale.ROOT,
            "Millrace %.0f ms, TensorFlow Java %.0f ms, ratio %.2f",
            ours,
            theirs,
            ours / theirs));
  }

  /** The first start is not counted: it builds, or unpacks native libraries. */
  private static double medianMillis(List<String> command)
      throws IOException, InterruptedException {
    double[] millis = new double[ROUNDS + 1];
    for (int i = 0; i < millis.length; i++) {
      long start = System.nanoTime();
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      List<String> output = process.inputReader().lines().toList();
      if (process.waitFor() != 0) {
        throw new IOException(command.getFirst() + " failed: " + output);
      }
      millis[i] = (System.nanoTime() - start) / 1e6;
    }
    Arrays.sort(millis, 1, millis.length);
    return millis[1 + ROUNDS / 2];
  }

  /** One prediction with TensorFlow Java. */
  static final class Peer {
    private Peer() {}

    public static void main(String[] args) {
      try (SavedModelBundle model = SavedModelBundle.load(args[0], "serve");
          TFloat32 input = TFloat32.tensorOf(Shape.of(1, Long.parseLong(args[2])));
          Result result = model.function("serving_default").call(Map.of(args[1], input))) {
        IO.println(((TFloat32) result.get(0)).getFloat(0, 0));
      }
    }
  }
}
