package dev.millrace.features;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.data.Dataset;
import dev.millrace.model.Trackable;
import dev.millrace.nn.Layer;
import dev.millrace.nn.Model;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Turns named raw columns into one float32 vector for each row. The parts of the vector are in the
 * order in which they are added, and a column may give several.
 *
 * {@snippet :
 * Features features = Features.seeded(1)
 *     .numbers("tenure", "monthly")
 *     .categories("plan")
 *     .oneHot("age", Buckets.quantiles(8))
 *     .embedded("dealer", Hashing.ofStrings(1000), 4)
 *     .adapt(rows);
 * Model model = features.into("churned", nn.sequence(nn.dense(16).then(Tensor::relu), nn.dense(1)));
 * SavedModel.save(folder, model.trace(features.inputs()));
 * }
 *
 * <p>Each method that adds a part returns a new object, which shares the earlier parts.
 */
public final class Features implements Trackable {
  private record Part(String column, Encoding encoding) {}

  private final long seed;
  private final List<Part> parts;

  private Features(long seed, List<Part> parts) {
    this.seed = seed;
    this.parts = parts;
  }

  /** Starts without any part. The first values of embeddings follow from the seed. */
  public static Features seeded(long seed) {
    return new Features(seed, List.of());
  }

  /**
   * Adds columns of numbers, each with its own {@link Normalization}. One that has gaps when it is
   * adapted also gives a second number: 1 for a gap and otherwise 0.
   */
  public Features numbers(String... columns) {
    Features more = this;
    for (String column : columns) {
      more = more.with(column, new Encoding.Normalized(Normalization.ofColumn()));
    }
    return more;
  }

  /** Adds columns of strings, each one-hot by its own {@link Vocabulary} of all its values. */
  public Features categories(String... columns) {
    Features more = this;
    for (String column : columns) {
      more = more.oneHot(column, Vocabulary.ofStrings());
    }
    return more;
  }

  /** Adds a number for each of a layer's indices: 1 for the row's index, and 0 for the others. */
  public Features oneHot(String column, Indexer indexer) {
    return with(column, new Encoding.OneHot(indexer));
  }

  /** Adds {@code width} trainable numbers, which are looked up by the row's index. */
  public Features embedded(String column, Indexer indexer, int width) {
    require(width > 0, "The width of an embedding is %d, but must be above 0.", width);
    long own = new SplittableRandom(31 * seed + parts.size()).nextLong();
    return with(column, new Encoding.Embedded(indexer, width, own));
  }

  private Features with(String column, Encoding encoding) {
    require(!column.isEmpty(), "A column needs a name.");
    for (Part part : parts) {
      require(
          !part.column.equals(column) || part.encoding.inputType() == encoding.inputType(),
          "Column '%s' cannot be both %s and %s.",
          column,
          part.encoding.inputType(),
          encoding.inputType());
    }
    var added = Stream.of(new Part(column, encoding));
    return new Features(seed, Stream.concat(parts.stream(), added).toList());
  }

  /**
   * Adapts all layers that are not adapted yet, in one pass, and returns this object. A layer that
   * serves several columns learns from them all. If the pass fails, no layer changes.
   *
   * @param rows the training rows, batched or not, with a component named for each column
   * @throws MillraceException with NOT_FOUND if a column is missing
   */
  @CanIgnoreReturnValue
  public Features adapt(Dataset rows) {
    requireColumns(rows.elementSpec().stream().map(TensorSpec::name).toList());
    var adaptation = new Adaptation();
    for (Part part : parts) {
      switch (part.encoding.reader()) {
        case Normalization layer when !layer.isAdapted() ->
            adaptation.add(part.column, layer, layer::start);
        case Vocabulary layer when !layer.isAdapted() ->
            adaptation.add(part.column, layer, layer::start);
        case Buckets layer when !layer.isAdapted() ->
            adaptation.add(part.column, layer, layer::start);
        default -> {}
      }
    }
    if (!adaptation.isEmpty()) {
      adaptation.run(rows);
    }
    return this;
  }

  /**
   * Computes the vectors, {@code [rows, width]}, eagerly or while a function is traced.
   *
   * @param columns each of shape {@code [rows]} or {@code [rows, 1]}; those not in use are ignored
   * @throws MillraceException with FAILED_PRECONDITION if a layer is not adapted
   */
  public Tensor call(Map<String, Tensor> columns) {
    requireColumns(columns.keySet());
    List<Tensor> encoded = new ArrayList<>();
    for (Part part : parts) {
      try {
        encoded.add(part.encoding.encode(vector(Objects.requireNonNull(columns.get(part.column)))));
      } catch (MillraceException e) {
        throw e.at("Column '" + part.column + "'");
      }
    }
    return Tf.concat(encoded, 1);
  }

  private static Tensor vector(Tensor column) {
    Shape shape = column.shape();
    require(
        shape.rank() == 1 || (shape.rank() == 2 && shape.size(1) == 1),
        "Its shape is %s, but must be [rows] or [rows, 1]. A dataset must be batched.",
        shape);
    return shape.rank() == 1 ? column : column.squeeze(1);
  }

  private void requireColumns(Collection<String> given) {
    require(!parts.isEmpty(), "The features have no column yet.");
    for (Part part : parts) {
      if (!given.contains(part.column)) {
        throw StatusCode.NOT_FOUND.error(
            "There is no column '%s', only %s.", part.column, new TreeSet<>(given));
      }
    }
  }

  /** Returns the raw columns as the inputs of an export: each a vector of any length. */
  public List<TensorSpec> inputs() {
    return parts.stream()
        .map(part -> TensorSpec.of(part.column, part.encoding.inputType(), Shape.UNKNOWN))
        .distinct()
        .toList();
  }

  /**
   * Returns the model that passes these features into a layer. A checkpoint of it, or of its
   * trainer, holds all that the features have learned.
   *
   * @param output the name of the layer's output, which is that of the labels for a trainer
   */
  public Model into(String output, Layer layer) {
    return new Joined(this, layer, output);
  }

  private record Joined(Features features, Layer layer, String output) implements Model {
    @Override
    public Map<String, Tensor> call(Map<String, Tensor> inputs, boolean training) {
      return Map.of(output, layer.call(features.call(inputs), training));
    }

    @Override
    public Map<String, ?> children() {
      return Map.of("features", features, "layer", layer);
    }
  }

  @Override
  public Map<String, ?> children() {
    Map<String, List<Encoding>> byColumn = new LinkedHashMap<>();
    for (Part part : parts) {
      byColumn.computeIfAbsent(part.column, _ -> new ArrayList<>()).add(part.encoding);
    }
    return byColumn;
  }
}
