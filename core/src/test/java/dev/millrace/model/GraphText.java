package dev.millrace.model;

import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Pieces of a GraphDef in text, for graphs that no API would build. */
final class GraphText {
  static final String FLOAT = "attr { key: 'T' value { type: DT_FLOAT } }";
  static final String ONE = constant("x", "DT_FLOAT", "float_val: 1");

  private GraphText() {}

  static String node(String name, String op, String rest) {
    return "node { name: '%s' op: '%s' %s }\n".formatted(name, op, rest);
  }

  static String constant(String name, String dtype, String tensor) {
    return node(
        name,
        "Const",
        "attr { key: 'dtype' value { type: %s } } attr { key: 'value' value { tensor { dtype: %s %s } } }"
            .formatted(dtype, dtype, tensor));
  }

  static String shape(long size) {
    return "tensor_shape { dim { size: %d } }".formatted(size);
  }

  /** Returns a function from the float {@code x} to the float {@code result}, made of nodes. */
  static String function(String name, String attrs, String nodes, String result) {
    return """
    function {
      signature {
        name: '%s' input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' type: DT_FLOAT } %s
      }
      %s ret { key: 'y' value: '%s' }
    }
    """
        .formatted(name, attrs, nodes.replace("node {", "node_def {"), result);
  }

  static String identity(String name) {
    return function(name, "", "", "x");
  }

  /** Returns a graph whose output {@code y} is that of the function {@code f0}. */
  static String calling(String attrs, String functions) {
    return ONE + node("y", "f0", "input: 'x' " + attrs) + "library { " + functions + " }";
  }

  static String repeat(int count, IntFunction<String> piece) {
    return IntStream.range(0, count).mapToObj(piece).collect(Collectors.joining());
  }

  /** Returns a graph whose functions each call the next twice. */
  static String doubling(int levels) {
    return calling(
        "",
        repeat(
                levels,
                i ->
                    function(
                        "f" + i,
                        "",
                        node("a", "f" + (i + 1), "input: 'x'")
                            + node("b", "f" + (i + 1), "input: 'a:y:0'"),
                        "b:y:0"))
            + identity("f" + levels));
  }
}
