package dev.millrace.model.warmup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.bridge.Bridge;
import dev.millrace.format.jpeg.JpegEncoder;
import dev.millrace.format.jpeg.dct.PlainForwardDct;
import dev.millrace.host.HostTensor;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A guess at inputs that a signature accepts. Numbers are zero.
 *
 * @param openSize the size of each dimension, but the first, that the signature leaves open
 * @param text each element of a string input
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record MadeUpInputs(int openSize, byte[] text) {
  /** Sizes for a sequence, for an image that is halved many times, and for a single feature. */
  private static final int[] OPEN_SIZES = {32, 224, 1};

  /** Returns the guesses to try for some inputs, in order. */
  public static List<MadeUpInputs> guesses(List<TensorSpec> inputs) {
    List<byte[]> texts = new ArrayList<>(List.of("a few words to warm up on".getBytes(UTF_8)));
    if (inputs.stream().anyMatch(input -> input.dtype() == DType.STRING)) {
      HostTensor image = HostTensor.zeros(DType.UINT8, Shape.of(224, 224, 3));
      texts.add(new byte[0]); // An Example without features.
      texts.add("0".getBytes(UTF_8));
      texts.add(
          JpegEncoder.encode(
              image, JpegEncoder.Options.ofQuality(90), PlainForwardDct::new, Workers.CALLER_ONLY));
    }
    return Arrays.stream(OPEN_SIZES)
        .boxed()
        .flatMap(size -> texts.stream().map(text -> new MadeUpInputs(size, text)))
        .toList();
  }

  /** Returns values for the inputs. One of unknown rank becomes a vector. */
  public Map<String, Tensor> of(List<TensorSpec> inputs, int batch) {
    Map<String, Tensor> values = new HashMap<>();
    for (TensorSpec input : inputs) {
      Shape shape = input.shape().hasRank() ? input.shape() : Shape.ofRank(1);
      for (int axis = 0; axis < shape.rank(); axis++) {
        shape = shape.size(axis) >= 0 ? shape : shape.with(axis, axis == 0 ? batch : openSize);
      }
      HostTensor value = HostTensor.zeros(input.dtype(), shape);
      if (input.dtype() == DType.STRING) {
        Arrays.fill(value.strings(), text);
      }
      values.put(input.name(), Bridge.tensor(value));
    }
    return values;
  }
}
