package dev.millrace.benchmarks.gpu;

import dev.millrace.Index;
import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.model.Trackable;
import dev.millrace.nn.Attention;
import dev.millrace.nn.Layer;
import dev.millrace.nn.Layers;
import dev.millrace.nn.Optimizer;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * BERT with a classifier on its first token. The id 0 is padding, and the second half of a sequence
 * is its second segment. Dropout follows the embeddings and each sublayer, but does not apply to
 * the weights of attention, since {@link Attention} has none there.
 */
record Bert(int vocabulary, int tokens, int depth, int heads, int headSize) implements Network {
  static final Bert FULL = new Bert(30522, 128, 12, 12, 64);
  static final Bert SMALL = new Bert(500, 16, 2, 2, 16);

  private static final int POSITIONS = 512;
  private static final double DROPOUT = 0.1;
  private static final double EPSILON = 1e-12;

  private record Block(
      Attention attention, Layer dropout, Layer firstNorm, Layer feedForward, Layer secondNorm)
      implements Trackable {
    Tensor call(Tensor input, Tensor mask, boolean training) {
      Tensor attended = dropout.call(attention.attend(input, input, mask), training);
      Tensor middle = firstNorm.call(input.add(attended));
      return secondNorm.call(middle.add(feedForward.call(middle, training)));
    }

    @Override
    public Map<String, ?> children() {
      return Map.of("layers", List.of(attention, dropout, firstNorm, feedForward, secondNorm));
    }
  }

  private record Encoder(
      Layer words, Layer positions, Layer segments, Layer entry, List<Block> blocks, Layer head)
      implements Layer {
    @Override
    public Tensor call(Operand ids, boolean training) {
      int length = Math.toIntExact(ids.shape().size(1));
      Tensor halves = Tf.tensor(IntStream.range(0, length).map(i -> 2 * i / length).toArray());
      Tensor places = positions.call(Tf.range(length)).add(segments.call(halves));
      Tensor hidden = entry.call(words.call(ids).add(places), training);
      Tensor mask = ids.notEqual(0);
      for (Block block : blocks) {
        hidden = block.call(hidden, mask, training);
      }
      return head.call(hidden.slice(Index.all(), Index.at(0)), training);
    }

    @Override
    public Map<String, ?> children() {
      return Map.of("layers", List.of(words, positions, segments, entry, blocks, head));
    }
  }

  @Override
  public TensorSpec input() {
    return TensorSpec.of("ids", DType.INT32, -1, tokens);
  }

  @Override
  public Layer layers() {
    Layers nn = Layers.seeded(1);
    return new Encoder(
        nn.embedding(vocabulary, width()),
        nn.embedding(POSITIONS, width()),
        nn.embedding(2, width()),
        nn.sequence(nn.layerNorm(EPSILON), nn.dropout(DROPOUT)),
        Stream.generate(() -> block(nn)).limit(depth).toList(),
        nn.sequence(nn.dense(width()).then(Tensor::tanh), nn.dropout(DROPOUT), nn.dense(CLASSES)));
  }

  private Block block(Layers nn) {
    return new Block(
        nn.attention(heads, headSize),
        nn.dropout(DROPOUT),
        nn.layerNorm(EPSILON),
        nn.sequence(
            nn.dense(4 * width()).then(Tensor::gelu), nn.dense(width()), nn.dropout(DROPOUT)),
        nn.layerNorm(EPSILON));
  }

  private int width() {
    return heads * headSize;
  }

  @Override
  public Optimizer optimizer() {
    return Optimizer.adamW(2e-5, 0.01);
  }

  /** Up to half of each sequence is padding. */
  @Override
  public Tensor draw(int batch, Random random) {
    var ids = new int[batch * tokens];
    for (int row = 0; row < batch; row++) {
      int length = random.nextInt(tokens / 2, tokens);
      for (int i = 0; i < length; i++) {
        ids[row * tokens + i] = random.nextInt(1, vocabulary);
      }
    }
    return Tf.tensor(Shape.of(batch, tokens), ids);
  }
}
