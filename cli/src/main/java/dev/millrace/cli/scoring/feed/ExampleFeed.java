package dev.millrace.cli.scoring.feed;

import dev.millrace.TensorSpec;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.parsing.ParsedFeature;
import dev.millrace.proto.BytesList;
import dev.millrace.proto.Example;
import dev.millrace.proto.Feature;
import dev.millrace.proto.Features;
import dev.millrace.proto.FloatList;
import dev.millrace.proto.Int64List;
import dev.millrace.rows.RowValue;
import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.types.Shape;
import java.util.List;

/** Builds a serialized {@code tf.train.Example} from each row, for an input that is parsed. */
final class ExampleFeed implements ValueSource {
  /** A feature, and where its values come from. */
  record Part(ParsedFeature feature, ValueSource source) {}

  private final RowValue value;
  private final List<Part> parts;

  ExampleFeed(TensorSpec input, List<Part> parts) {
    this.value = new RowValue(input);
    this.parts = parts;
  }

  /** A blank feature is left out, so that the model gives it its own default. */
  @Override
  public HostTensor read(Row row) {
    Features.Builder features = Features.newBuilder();
    for (Part part : parts) {
      if (part.feature.required() || !part.source.isAbsent(row)) {
        features.putFeature(part.feature.name(), feature(part.source.read(row)));
      }
    }
    value.clear();
    value.addString(Example.newBuilder().setFeatures(features).build().toByteArray());
    return value.take(Shape.scalar());
  }

  private static Feature feature(HostTensor values) {
    Feature.Builder feature = Feature.newBuilder();
    switch (values.dtype()) {
      case FLOAT32 -> {
        FloatList.Builder list = FloatList.newBuilder();
        for (int i = 0; i < values.size(); i++) {
          list.addValue(values.floats()[i]);
        }
        feature.setFloatList(list);
      }
      case INT64 -> {
        Int64List.Builder list = Int64List.newBuilder();
        for (int i = 0; i < values.size(); i++) {
          list.addValue(values.longs()[i]);
        }
        feature.setInt64List(list);
      }
      default -> {
        BytesList.Builder list = BytesList.newBuilder();
        for (int i = 0; i < values.size(); i++) {
          list.addValue(ByteString.copyFrom(values.strings()[i]));
        }
        feature.setBytesList(list);
      }
    }
    return feature.build();
  }

  @Override
  public boolean isAbsent(Row row) {
    return false;
  }
}
