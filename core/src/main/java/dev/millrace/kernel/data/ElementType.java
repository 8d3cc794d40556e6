package dev.millrace.kernel.data;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The dtype, and what is known of the shape, of each component of a dataset's elements. */
public record ElementType(List<DType> types, List<Shape> shapes) {
  public ElementType {
    require(
        types.size() == shapes.size(),
        "An element needs a shape for each dtype, but has the dtypes %s and the shapes %s.",
        types,
        shapes);
    types = List.copyOf(types);
    shapes = List.copyOf(shapes);
  }

  /** Returns the type of elements that are one scalar. */
  public static ElementType scalar(DType dtype) {
    return new ElementType(List.of(dtype), List.of(Shape.scalar()));
  }

  /** Returns the type that an op's attributes declare. */
  public static ElementType of(Attributes attrs) {
    return new ElementType(
        attrs.getTypes(attrs.has("Toutput_types") ? "Toutput_types" : "output_types"),
        attrs.getShapes("output_shapes"));
  }

  /** Returns the attributes {@code output_types} and {@code output_shapes}. */
  public Attributes toAttributes() {
    return Attributes.of("output_types", types).with("output_shapes", shapes);
  }

  public int size() {
    return types.size();
  }

  public boolean isCompatibleWith(ElementType other) {
    return types.equals(other.types)
        && IntStream.range(0, size())
            .allMatch(i -> shapes.get(i).isCompatibleWith(other.shapes.get(i)));
  }

  /** Throws INVALID_ARGUMENT unless an element has this type. */
  public void check(HostTensor[] element) {
    boolean fits = element.length == types.size();
    for (int i = 0; fits && i < element.length; i++) {
      fits =
          element[i].dtype() == types.get(i) && shapes.get(i).isCompatibleWith(element[i].shape());
    }
    if (!fits) {
      throw invalid("Expected an element of %s, but got %s.", this, Arrays.toString(element));
    }
  }

  @Override
  public String toString() {
    return IntStream.range(0, size())
        .mapToObj(i -> types.get(i) + shapes.get(i).toString())
        .toList()
        .toString();
  }
}
