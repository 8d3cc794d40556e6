package dev.millrace.format;

import dev.millrace.proto.TensorShapeProto;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;

/** Shapes and dtypes as TensorFlow's messages hold them. */
public final class ShapeProtos {
  /** A reference type's number is its element type's plus this. */
  private static final int REFERENCE_OFFSET = 100;

  private ShapeProtos() {}

  /** Returns the dtype with this number, or the element type of a reference type. */
  public static DType dtype(int number) {
    return DType.ofNumber(isReference(number) ? number - REFERENCE_OFFSET : number);
  }

  public static boolean isReference(int number) {
    return number > REFERENCE_OFFSET;
  }

  public static Shape decode(TensorShapeProto proto) {
    if (proto.getUnknownRank()) {
      return Shape.unknown();
    }
    long[] dims = new long[proto.getDimCount()];
    // Grappler leaves symbolic dimensions behind as numbers below -1.
    Arrays.setAll(dims, i -> Math.max(proto.getDim(i).getSize(), Shape.UNKNOWN));
    return Shape.of(dims);
  }

  public static TensorShapeProto encode(Shape shape) {
    var proto = TensorShapeProto.newBuilder().setUnknownRank(!shape.hasRank());
    for (int i = 0; i < shape.rank(); i++) {
      proto.addDim(TensorShapeProto.Dim.newBuilder().setSize(shape.size(i)));
    }
    return proto.build();
  }
}
