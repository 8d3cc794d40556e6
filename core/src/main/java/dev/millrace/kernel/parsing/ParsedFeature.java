package dev.millrace.kernel.parsing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.parsing.FeatureSpec.Layout;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A feature that a node reads from each {@code tf.train.Example}.
 *
 * @param shape of one example's values; a first dimension of -1 means any number of them
 * @param required whether the node is known to refuse an example that lacks it
 */
public record ParsedFeature(String name, DType dtype, Shape shape, boolean required) {
  /**
   * Returns what a node parses, which is nothing unless it parses examples.
   *
   * @param constants gives the elements of an input in any shape, or null if they are computed
   */
  public static List<ParsedFeature> of(
      Node node, Function<Output, @Nullable HostTensor> constants) {
    for (ExampleForm form : ExampleForm.values()) {
      if (node.is(form.op) && node.problem() == null) {
        return of(form, node, constants);
      }
    }
    return List.of();
  }

  private static List<ParsedFeature> of(
      ExampleForm form, Node node, Function<Output, @Nullable HostTensor> constants) {
    FeatureSet set = form.features(node.attrs(), node.inputs().size());
    if (form.isSequence() && !form.lists(node.attrs(), set).features().isEmpty()) {
      throw unknown(node, "parses the feature lists of a SequenceExample");
    }
    List<String> keys = keys(form, node, set, constants);
    if (keys.size() != set.features().size()) {
      throw unknown(node, "has different numbers of keys and of types");
    }
    List<ParsedFeature> features = new ArrayList<>();
    for (FeatureSpec spec : set.features()) {
      boolean dense = spec.layout() == Layout.DENSE;
      HostTensor fallback = dense ? constants.apply(node.input(spec.fallback())) : null;
      features.add(
          new ParsedFeature(
              keys.get(features.size()),
              spec.dtype(),
              dense ? spec.shape() : Shape.ofRank(1),
              fallback != null && fallback.size() == 0 && spec.shape().elementCount() > 0));
    }
    return features;
  }

  private static List<String> keys(
      ExampleForm form,
      Node node,
      FeatureSet set,
      Function<Output, @Nullable HostTensor> constants) {
    List<String> keys = new ArrayList<>();
    if (node.attrs().has(form.prefix() + "dense_keys")) {
      keys.addAll(node.attrs().getStrings(form.prefix() + "sparse_keys"));
      keys.addAll(node.attrs().getStrings(form.prefix() + "dense_keys"));
      return keys;
    }
    int first = ExampleForm.FIRST_KEY_INPUT;
    for (int i = first; i < Math.min(form.inputAfterKeys(set, first), node.inputs().size()); i++) {
      HostTensor some = constants.apply(node.input(i));
      if (some == null) {
        throw unknown(node, "computes the names of its features");
      }
      Arrays.stream(some.strings(), 0, some.size())
          .forEach(key -> keys.add(new String(key, UTF_8)));
    }
    return keys;
  }

  private static RuntimeException unknown(Node node, String reason) {
    return StatusCode.UNIMPLEMENTED.error(
        "Node '%s' (%s) %s, so its records cannot be built from columns.",
        node.name(), node.op(), reason);
  }
}
