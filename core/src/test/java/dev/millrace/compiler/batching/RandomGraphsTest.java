package dev.millrace.compiler.batching;

import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.INT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.millrace.Index;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.model.ModelFunction;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whenever a random graph is said to be batchable, merged and separate calls must agree. */
class RandomGraphsTest {
  private static final int GRAPHS = Integer.getInteger("millrace.test.graphs", 400);
  private static final int KINDS = 30;

  @TempDir Path folder;

  /** One step of a graph. Its choices follow from the seed and the ranks alone. */
  private record Move(int kind, long seed) {
    Tensor apply(List<Tensor> earlier) {
      var random = new Random(seed);
      Tensor x = earlier.getLast();
      Tensor y = earlier.get(random.nextInt(earlier.size()));
      int axis = random.nextInt(x.rank());
      int gap = random.nextInt(x.rank() + 1);
      Tensor size = size(y, random.nextInt(y.rank()));
      return switch (kind) {
        case 0 -> x.add(y);
        case 1 -> x.mul(Batches.numbers(seed, random.longs(gap, 1, 3).toArray()));
        case 2 -> x.reduceSum(axis, random.nextBoolean());
        case 3 -> x.softmax();
        case 4 -> x.cumsum(axis);
        case 5 -> x.reverse(axis);
        case 6, 7 -> x.transpose(shuffled(x.rank(), random));
        case 8 -> x.reshape(-1, random.nextInt(1, 5));
        case 9 -> x.reshape(random.nextInt(1, 5), -1);
        case 10 -> x.reshape(Tf.stack(size, Tf.tensor(-1)));
        case 11 -> x.reshape(Tf.stack(Tf.tensor(random.nextInt(1, 4)), size, Tf.tensor(-1)));
        case 12 -> x.reshape(Tf.shape(y));
        case 13 -> x.reshape(Tf.stack(size.mul(size(x, axis)), Tf.tensor(-1)));
        case 14 -> x.expandDims(gap);
        case 15 -> random.nextBoolean() ? x.squeeze(axis) : x.squeeze();
        case 16 -> Tf.concat(List.of(x, y), axis);
        case 17 -> Tf.stack(List.of(x, y), gap);
        case 18 -> x.tile(random.ints(x.rank(), 1, 3).toArray());
        case 19, 20 -> x.slice(indices(x.rank(), size, random));
        case 21 -> x.gather(Tf.zeros(INT32, random.longs(gap % 3, 1, 3).toArray()), axis);
        case 22 -> x.matmul(y, random.nextBoolean(), random.nextBoolean());
        case 23 -> Tf.einsum(equation(x.rank(), y.rank(), random), x, y);
        case 24 -> x.add(size.cast(FLOAT32));
        case 25 -> x.add(Tf.fill(Tf.stack(size, Tf.tensor(1)), Tf.tensor(1f)));
        case 26 -> x.broadcastTo(Tf.shape(y));
        case 27 -> x.pad(paddings(x.rank(), axis, random));
        case 28 -> Raw.roll(x, Tf.tensor(1), Tf.tensor(axis));
        default -> Batches.numbers(seed, 3, 2).gather(x.greater(0).cast(INT32), gap % 2);
      };
    }
  }

  private static Tensor size(Tensor tensor, int axis) {
    return Tf.shape(tensor).slice(Index.at(axis));
  }

  private static int[] shuffled(int count, Random random) {
    List<Integer> order = new ArrayList<>(IntStream.range(0, count).boxed().toList());
    Collections.shuffle(order, random);
    return order.stream().mapToInt(Integer::intValue).toArray();
  }

  private static Index[] indices(int rank, Tensor size, Random random) {
    List<Index> choices =
        List.of(
            Index.all(),
            Index.all(),
            Index.at(-1),
            Index.until(1),
            Index.until(size),
            Index.all().step(-1),
            Index.newAxis(),
            Index.ellipsis());
    return random
        .ints(random.nextInt(1, rank + 2), 0, choices.size())
        .mapToObj(choices::get)
        .toArray(Index[]::new);
  }

  private static String equation(int left, int right, Random random) {
    String result = labels(random.nextInt(1, left + 1), left, random);
    return "abcdefgh".substring(0, left) + "," + labels(right, right, random) + "->" + result;
  }

  private static String labels(int count, int among, Random random) {
    var text = new StringBuilder();
    for (int label : shuffled(among, random)) {
      text.append((char) ('a' + label));
    }
    return text.substring(0, count);
  }

  private static int[][] paddings(int rank, int axis, Random random) {
    int[][] paddings = new int[rank][2];
    paddings[axis][random.nextInt(2)] = 1;
    return paddings;
  }

  /** Draws moves that run for three rows, or for one, so that some graphs work for only that. */
  private static List<Move> draw(Random random, long[] dims) {
    dims[0] = random.nextBoolean() ? 1 : 3;
    List<Tensor> values = new ArrayList<>(List.of(Batches.numbers(0, dims)));
    List<Move> moves = new ArrayList<>();
    for (int length = random.nextInt(1, 5); moves.size() < length; ) {
      var move = new Move(random.nextInt(KINDS), random.nextLong());
      Tensor next;
      try {
        next = move.apply(values);
      } catch (MillraceException e) {
        continue;
      }
      if (next.rank() > 0 && next.rank() <= 5 && next.shape().elementCount() > 0) {
        values.add(next);
        moves.add(move);
      }
    }
    return moves;
  }

  /** Some graphs end by putting the rows first again, if those were only moved. */
  private static Function<Tensor, Tensor> graph(List<Move> moves, int ending) {
    return x -> {
      List<Tensor> values = new ArrayList<>(List.of(x));
      for (Move move : moves) {
        if (values.getLast().rank() > 0) {
          values.add(move.apply(values));
        }
      }
      Tensor last = values.getLast();
      Tensor rows = size(x, 0);
      return switch (ending) {
        case 0 -> last.reshape(Tf.stack(rows, Tf.tensor(-1)));
        case 1 -> last.reshape(Tf.stack(size(last, 0), rows, Tf.tensor(-1))).transpose(1, 0, 2);
        default -> last;
      };
    };
  }

  @Test
  void everyProofHolds() {
    int proven = 0;
    for (int seed = 0; seed < GRAPHS; seed++) {
      var random = new Random(seed * 7919L);
      long[] dims = random.longs(random.nextInt(1, 4), 1, 5).toArray();
      List<Move> moves = draw(random, dims);
      long[] declared = dims.clone();
      declared[0] = -1;
      declared[random.nextInt(dims.length)] = -1;
      ModelFunction function;
      try {
        function =
            Batches.model(
                folder, TensorSpec.of("x", FLOAT32, declared), graph(moves, random.nextInt(4)));
      } catch (MillraceException e) {
        continue;
      }
      dims[0] = 4;
      Tensor batch = Batches.numbers(seed, dims);
      if (Batches.reason(function, batch).isEmpty()
          && (runs(function, batch) || runs(function, batch.slice(Index.until(1))))) {
        assertThatCode(() -> Batches.assertRowsAgree(function, batch))
            .as("seed %d: %s", seed, moves)
            .doesNotThrowAnyException();
        proven++;
      }
    }
    assertThat(proven).isBetween(GRAPHS / 10, GRAPHS / 2);
  }

  private static boolean runs(ModelFunction function, Tensor input) {
    try {
      return function.call(input) != null;
    } catch (MillraceException e) {
      return false;
    }
  }
}
