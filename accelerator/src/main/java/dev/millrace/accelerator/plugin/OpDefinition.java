package dev.millrace.accelerator.plugin;

import dev.millrace.graph.OpSignature;
import dev.millrace.graph.SignatureSyntax;
import dev.millrace.proto.OpDef;
import dev.millrace.spi.CustomOp;
import java.util.List;

/**
 * An op that a plugin has defined. Its inputs, outputs and attributes are declarations in {@link
 * SignatureSyntax}.
 *
 * @param shapeFunction the address of its shape function, or 0
 */
record OpDefinition(
    OpSignature signature,
    OpDef proto,
    List<String> inputs,
    List<String> outputs,
    List<String> attrs,
    long shapeFunction) {

  String name() {
    return signature.name();
  }

  /** Tells whether a program can use it. A leading underscore marks an op of an optimizer's. */
  boolean isUsable() {
    return !name().startsWith("_") && !OpRegistry.hasReferences(signature);
  }

  /** Returns the op in the form that contexts and models take. */
  CustomOp toCustomOp(Lifetime lifetime, CpuKernels kernels) {
    CustomOp.Builder op = CustomOp.named(name());
    inputs.forEach(op::input);
    outputs.forEach(op::output);
    attrs.forEach(op::attr);
    if (signature.isStateful()) {
      op.stateful();
    }
    if (shapeFunction != 0) {
      op.shapes(call -> lifetime.get(() -> new ShapeInference(signature, call).run(shapeFunction)));
    }
    return op.kernel(call -> lifetime.get(() -> kernels.run(signature, call)));
  }
}
