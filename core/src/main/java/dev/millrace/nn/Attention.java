package dev.millrace.nn;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Index;
import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.nn.checks.Axes;
import dev.millrace.types.DType;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Multi-head attention over sequences shaped {@code [batch, time, features]}; {@link
 * Layers#attention} makes one. Called as a {@link Layer}, a sequence attends to itself. The output
 * is shaped like the queries.
 */
public final class Attention implements Layer {
  private final int heads;
  private final int headSize;
  private final boolean causal;
  private final Dense query;
  private final Dense key;
  private final Dense value;
  private final KernelSetup outputSetup;
  private @Nullable Dense output;

  Attention(int heads, int headSize, boolean causal, Supplier<KernelSetup> setups) {
    this.heads = heads;
    this.headSize = headSize;
    this.causal = causal;
    long width = (long) heads * headSize;
    this.query = new Dense(width, setups.get());
    this.key = new Dense(width, setups.get());
    this.value = new Dense(width, setups.get());
    this.outputSetup = setups.get();
  }

  @Override
  public Tensor call(Operand input, boolean training) {
    return attend(input, input);
  }

  @Override
  public Tensor call(Operand input, Operand mask, boolean training) {
    return attend(input, input, mask);
  }

  /** Lets each position of {@code queries} attend to the positions of {@code context}. */
  public Tensor attend(Operand queries, Operand context) {
    return compute(queries.asTensor(), context.asTensor(), null);
  }

  /**
   * Attends only to some positions, such as those that are not padding.
   *
   * @param mask bool, true where attention is allowed: {@code [batch, context time]} for all
   *     queries alike, or {@code [batch, query time, context time]}
   */
  public Tensor attend(Operand queries, Operand context, Operand mask) {
    require(
        mask.dtype() == DType.BOOL && (mask.rank() == 2 || mask.rank() == 3),
        "An attention mask is bool, of rank 2 or 3, but got %s%s.",
        mask.dtype(),
        mask.shape());
    Tensor perQuery = mask.rank() == 2 ? mask.expandDims(1) : mask.asTensor();
    return compute(queries.asTensor(), context.asTensor(), perQuery.expandDims(1));
  }

  private Tensor compute(Tensor queries, Tensor context, @Nullable Tensor mask) {
    require(
        queries.rank() == 3 && context.rank() == 3,
        "Attention takes [batch, time, features], but got shapes %s and %s.",
        queries.shape(),
        context.shape());
    Tensor scaled = byHead(query.call(queries).mul(1 / Math.sqrt(headSize)));
    Tensor scores = scaled.matmul(byHead(key.call(context)), false, true);
    if (causal) {
      scores = masked(scores, positions(queries).expandDims(1).greaterEqual(positions(context)));
    }
    if (mask != null) {
      scores = masked(scores, mask);
    }
    Tensor mixed = scores.softmax().matmul(byHead(value.call(context))).transpose(0, 2, 1, 3);
    return output(queries.shape().size(-1))
        .call(mixed.reshape(Axes.leadingThen(queries, 2, (long) heads * headSize)));
  }

  private Tensor byHead(Tensor sequence) {
    return sequence.reshape(Axes.leadingThen(sequence, 2, heads, headSize)).transpose(0, 2, 1, 3);
  }

  private static Tensor positions(Tensor sequence) {
    return Tf.range(Tf.tensor(0), Tf.shape(sequence).slice(Index.at(1)), Tf.tensor(1));
  }

  /** Fills with a finite number, so that a row with nothing allowed does not become NaN. */
  private static Tensor masked(Tensor scores, Tensor allowed) {
    return Tf.where(allowed, scores, scores.dtype() == DType.FLOAT16 ? -3e4 : -1e9);
  }

  private synchronized Dense output(long width) {
    if (output == null) {
      output = new Dense(width, outputSetup);
    }
    return output;
  }

  @Override
  public synchronized Map<String, ?> children() {
    return output == null
        ? Map.of()
        : Map.of("query", query, "key", key, "value", value, "output", output);
  }
}
