package dev.millrace.accelerator.plugin;

import dev.millrace.eager.Facades;
import dev.millrace.graph.ArgSignature;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.OpSignature;
import dev.millrace.spi.OpAttributes;
import dev.millrace.types.DType;
import java.util.BitSet;
import java.util.List;
import java.util.Set;

/** One use of an op, with what a plugin may ask about it. */
record PluginNode(String name, OpSignature signature, Attributes attrs, List<DType> outputTypes) {
  static PluginNode of(String name, OpSignature signature, OpAttributes given) {
    var attrs = (Attributes) Facades.unwrap(given);
    return new PluginNode(name, signature, attrs, signature.outputTypes(attrs));
  }

  String op() {
    return signature.name();
  }

  /** Returns the positions of the tensors that make up the named ones among these arguments. */
  BitSet positions(List<ArgSignature> arguments, Set<String> names) {
    var positions = new BitSet();
    int start = 0;
    for (ArgSignature argument : arguments) {
      int end = start + argument.count(attrs);
      positions.set(start, end, names.contains(argument.name()));
      start = end;
    }
    return positions;
  }
}
