package dev.millrace.runtime;

import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.INT32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.host.HostTensor;
import dev.millrace.host.SpareMemory;
import dev.millrace.model.SavedModel;
import dev.millrace.testing.SmallJvm;
import dev.millrace.types.Shape;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a run borrows, and what is kept of it afterwards. */
class MemoryTest {
  private static final int MIB = 1 << 20;

  @TempDir Path folder;

  /** Runs one case, and prints its result. */
  static final class Cases {
    private Cases() {}

    public static void main(String[] arguments) {
      System.out.println(
          switch (arguments[0]) {
            case "idle-models" -> idleModels(Path.of(arguments[1]));
            case "pressure" -> pressure(Path.of(arguments[1]));
            case "sweep" -> sweep(Path.of(arguments[1]));
            default -> topK();
          });
    }

    private static Object idleModels(Path path) {
      List<SavedModel> models = new ArrayList<>();
      for (int i = 0; i < 10; i++) {
        models.add(SavedModel.load(path));
        var _ = models.getLast().call(Tf.tensor(6 * MIB + i));
      }
      return models.size();
    }

    private static Object pressure(Path path) {
      SavedModel model = SavedModel.load(path);
      var _ = model.call(Tf.tensor(6 * MIB));
      List<byte[]> own = new ArrayList<>();
      while (own.size() < 105) {
        own.add(new byte[MIB]);
      }
      own.clear();
      return model.call(Tf.tensor(6 * MIB)).toFloat();
    }

    private static Object sweep(Path path) {
      var _ = SavedModel.load(path).call(Tf.tensor(MIB / 2));
      long before = SpareMemory.reserved();
      SpareMemory.sweep();
      long recent = SpareMemory.reserved();
      SpareMemory.sweep();
      return List.of(before / MIB, recent / MIB, SpareMemory.reserved());
    }

    private static Object topK() {
      Tensor scores = Raw.fill(Tf.tensor(16, MIB), Tf.tensor(1f));
      return Raw.topKV2(scores, Tf.tensor(3)).indices().reduceSum().toInt();
    }
  }

  /**
   * Runs a case in 128 MiB, with a tiny model that fills a buffer of as many floats as it is told.
   */
  private List<String> run(String name) throws IOException, InterruptedException {
    Path path = folder.resolve("model");
    SavedModel.save(
        path,
        Tf.function((Tensor size) -> Raw.fill(size.reshape(1), Tf.tensor(2f)).reduceMax())
            .trace(TensorSpec.of("size", INT32)));
    return SmallJvm.run(128, Cases.class, List.of(name, path.toString()));
  }

  @Test
  void idleModelsShareTheirBuffers() throws IOException, InterruptedException {
    assertThat(run("idle-models")).endsWith("10");
  }

  @Test
  void spareBuffersYieldToTheApplication() throws IOException, InterruptedException {
    assertThat(run("pressure")).endsWith("2.0");
  }

  @Test
  void spareBuffersGoOnceUnusedFromOneSweepToTheNext() throws IOException, InterruptedException {
    assertThat(run("sweep")).endsWith("[2, 2, 0]");
  }

  @Test
  void topKNeedsNoCopyOfItsInput() throws IOException, InterruptedException {
    assertThat(run("top-k")).endsWith("48");
  }

  @Test
  void aGrowingTensorTakesMemoryInProportionToItsLastSize() {
    var arena = new Arena(false);
    Set<float[]> arrays = Collections.newSetFromMap(new IdentityHashMap<>());
    HostTensor previous = null;
    for (int rows = 1; rows <= 2000; rows++) {
      HostTensor next = arena.take(FLOAT32, Shape.of(rows, 128));
      arrays.add(next.floats());
      next.hold();
      Frame.drop(previous);
      previous = next;
    }
    long last = 2000 * 128;
    assertThat(arena.spareBytes() / Float.BYTES).isLessThan(10 * last);
    // A new array for each step would add up to a thousand times the last.
    assertThat(arrays.stream().mapToLong(array -> array.length).sum()).isLessThan(100 * last);
  }
}
