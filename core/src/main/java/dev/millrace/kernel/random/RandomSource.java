package dev.millrace.kernel.random;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.cpu.random.Philox;
import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.OpKernel;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;

/** Where an op finds its generator. Most distributions come as one op for each kind of source. */
sealed interface RandomSource {
  int PHILOX = 1;
  int AUTO_SELECT = 3;

  /** How many blocks TensorFlow sets aside for one output, enough for any rejection sampler. */
  int BLOCKS_PER_OUTPUT = 256;

  /** Gives each run of a kernel its part of a stream. */
  @FunctionalInterface
  interface Streams {
    /** Returns where to start. A source with state moves on by {@code blocks}. */
    Philox reserve(KernelCall call, long blocks);

    default Philox reserveOutputs(KernelCall call, long outputs) {
      return reserve(call, outputs * BLOCKS_PER_OUTPUT);
    }
  }

  /** Checks the shapes of the inputs that this source reads. */
  void check(ShapeContext shapes);

  Streams open(KernelSetup setup);

  /** Adds an op that draws on this source. */
  @CanIgnoreReturnValue
  default OpKernel add(
      Kernels kernels, String op, ShapeRule rule, BiConsumer<KernelCall, Streams> kernel) {
    return kernels
        .add(
            op,
            shapes -> {
              check(shapes);
              rule.apply(shapes);
            },
            setup -> {
              Streams streams = open(setup);
              return call -> kernel.accept(call, streams);
            })
        .borrowsInputs();
  }

  private static void requirePhilox(HostTensor algorithm) {
    long id = algorithm.asLong();
    require(
        id == PHILOX || id == AUTO_SELECT,
        "Random algorithm %d is not supported: use 1 (Philox) or 3 (automatic).",
        id);
  }

  /** The node's own counter, which starts from its {@code seed} and {@code seed2} attributes. */
  record NodeState() implements RandomSource {
    private record Position(AtomicReference<Philox> next) {}

    @Override
    public void check(ShapeContext shapes) {}

    @Override
    public Streams open(KernelSetup setup) {
      long seed = setup.attrs().getLong("seed");
      long seed2 = setup.attrs().getLong("seed2");
      Position position =
          setup.state(
              Position.class, () -> new Position(new AtomicReference<>(start(seed, seed2))));
      return (_, blocks) -> position.next().getAndUpdate(stream -> stream.skip(blocks));
    }

    static Philox start(long seed, long seed2) {
      return seed == 0 && seed2 == 0
          ? new Philox(
              ThreadLocalRandom.current().nextLong(), 0, ThreadLocalRandom.current().nextLong())
          : new Philox(seed, 0, seed2);
    }
  }

  /** An input of two integers, scrambled so that similar seeds give unrelated streams. */
  record Seed(int index) implements RandomSource {
    private static final long SCRAMBLING_KEY = 0x02461e293ec8f720L;

    @Override
    public void check(ShapeContext shapes) {
      Shape seed = shapes.input(index);
      require(seed.isCompatibleWith(Shape.of(2)), "The seed must have shape [2], not %s.", seed);
    }

    @Override
    public Streams open(KernelSetup setup) {
      return (call, _) -> {
        long[] seed = call.input(index).toLongs();
        var mixed = new Words(new Philox(SCRAMBLING_KEY, seed[0], seed[1]));
        long key = mixed.nextLong();
        return new Philox(key, 0, mixed.nextLong());
      };
    }
  }

  /** Three inputs in a row: the key, the counter and the algorithm. */
  record KeyAndCounter(int index) implements RandomSource {
    @Override
    public void check(ShapeContext shapes) {
      Shape key = shapes.input(index);
      require(key.isCompatibleWith(Shape.of(1)), "The key must have shape [1], not %s.", key);
      long length = shapes.input(index + 1, 1).size(0);
      require(
          length < 0 || length >= 2,
          "The counter needs 2 elements, but has %d. Only the algorithm Philox is supported, and not Threefry.",
          length);
      shapes.input(index + 2, 0);
    }

    @Override
    public Streams open(KernelSetup setup) {
      return (call, _) -> {
        requirePhilox(call.input(index + 2));
        long[] counter = call.input(index + 1).longs();
        return new Philox(call.input(index).longs()[0], counter[0], counter[1]);
      };
    }
  }

  /** A variable in input 0 that holds the counter and the key, then perhaps an algorithm. */
  record StateVariable(boolean hasAlgorithm) implements RandomSource {
    @Override
    public void check(ShapeContext shapes) {
      if (hasAlgorithm) {
        shapes.input(1, 0);
      }
    }

    @Override
    public Streams open(KernelSetup setup) {
      return (call, blocks) -> {
        if (hasAlgorithm) {
          requirePhilox(call.input(1));
        }
        Philox[] start = new Philox[1];
        call.variable(0).update(state -> start[0] = advance(state, blocks));
        return start[0];
      };
    }

    private static Philox advance(HostTensor state, long blocks) {
      require(
          state.dtype() == DType.INT64 && state.rank() == 1 && state.size() >= 3,
          "A generator's state must be an int64 vector of 3 or more elements, but is %s.",
          state);
      long[] values = state.longs();
      var start = new Philox(values[2], values[0], values[1]);
      Philox end = start.skip(blocks);
      values[0] = end.counterLow();
      values[1] = end.counterHigh();
      return start;
    }
  }
}
