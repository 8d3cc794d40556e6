package dev.millrace.accelerator.lowering;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/**
 * The stateless random ops. Their kernels read the seed, or the key and the counter, from the
 * device's memory, so work that has been captured draws new numbers at each launch.
 */
final class RandomNumbers {
  private static final Source SOURCE = Source.of("random.c");
  private static final int PER_BLOCK = 4;
  private static final int PHILOX = 1;
  private static final int AUTO_SELECT = 3;

  private RandomNumbers() {}

  static void register(KernelTable table) {
    add(table, "StatelessRandomUniform", "draw_uniform");
    add(table, "StatelessRandomNormal", "draw_normal");
    add(table, "StatelessTruncatedNormal", "draw_truncated");
  }

  private static void add(KernelTable table, String op, String kernel) {
    table.addPlain(
        op,
        call -> {
          DeviceTensor seed = call.input(1);
          DeviceTensor key = call.allocate(DType.UINT64, Shape.of(1));
          DeviceTensor counter = call.allocate(DType.UINT64, Shape.of(2));
          Launch.of(call, SOURCE, "scramble")
              .with(seed, seed.dtype().byteSize(), key, counter)
              .runItems(1);
          draw(call, kernel, key, counter);
        });
    table.addPlain(
        op + "V2",
        call -> {
          call.check(3, RandomNumbers::requirePhilox);
          draw(call, kernel, call.input(1), call.input(2));
        });
  }

  private static void requirePhilox(Tensor algorithm) {
    int id = algorithm.toInt();
    require(
        id == PHILOX || id == AUTO_SELECT,
        "Random algorithm %d is not supported: use 1 (Philox) or 3 (automatic).",
        id);
  }

  private static void draw(DeviceCall call, String kernel, DeviceTensor key, DeviceTensor counter) {
    DeviceTensor output = call.output(0);
    Launch.of(call, SOURCE, kernel)
        .with(output.size(), key, counter, output)
        .runItems(Math.ceilDiv(output.size(), PER_BLOCK));
  }
}
