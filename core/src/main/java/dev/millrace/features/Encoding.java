package dev.millrace.features;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.model.Trackable;
import dev.millrace.nn.Layer;
import dev.millrace.nn.Layers;
import dev.millrace.types.DType;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One way in which a column becomes a part of the feature vector. */
sealed interface Encoding extends Trackable {
  /** Returns the layer that reads the raw column. */
  Layer reader();

  /** Turns a vector with a value for each row into a float32 matrix. */
  Tensor encode(Tensor column);

  default DType inputType() {
    return reader() instanceof Indexer indexer ? indexer.inputType() : DType.FLOAT32;
  }

  @Override
  default Map<String, ?> children() {
    return reader().children();
  }

  /** The normalised number, and a flag for gaps if the model can learn what they mean. */
  record Normalized(Normalization reader) implements Encoding {
    @Override
    public Tensor encode(Tensor column) {
      Tensor scaled = reader.call(column);
      if (!reader.sawGaps()) {
        return scaled.expandDims(1);
      }
      Tensor isGap = column.cast(DType.FLOAT32).isFinite().logicalNot();
      return Tf.stack(List.of(scaled, isGap.cast(DType.FLOAT32)), 1);
    }
  }

  record OneHot(Indexer reader) implements Encoding {
    @Override
    public Tensor encode(Tensor column) {
      return Tf.oneHot(reader.call(column), reader.size());
    }
  }

  /** Its table is made on first use, since a vocabulary's size is not known before. */
  final class Embedded implements Encoding {
    private final Indexer reader;
    private final int width;
    private final long seed;
    private @Nullable Layer embedding;

    Embedded(Indexer reader, int width, long seed) {
      this.reader = reader;
      this.width = width;
      this.seed = seed;
    }

    @Override
    public Indexer reader() {
      return reader;
    }

    @Override
    public Tensor encode(Tensor column) {
      return embedding().call(reader.call(column));
    }

    private synchronized Layer embedding() {
      if (embedding == null) {
        embedding = Layers.seeded(seed).embedding(reader.size(), width);
      }
      return embedding;
    }

    @Override
    public Map<String, ?> children() {
      return reader instanceof Vocabulary vocabulary && !vocabulary.isAdapted()
          ? Map.of("index", reader)
          : Map.of("index", reader, "embedding", embedding());
    }
  }
}
