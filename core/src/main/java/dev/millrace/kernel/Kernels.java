package dev.millrace.kernel;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.graph.OpSignature;
import dev.millrace.graph.ShapeRule;
import dev.millrace.graph.SignatureSyntax;
import dev.millrace.types.StatusCode;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;

/** A table of ops, which a family of kernels fills in. */
public final class Kernels {
  private final Map<String, OpKernel> byName = new HashMap<>();

  /** Adds the kernel of one of TensorFlow's ops. */
  @CanIgnoreReturnValue
  public OpKernel add(String op, ShapeRule rule, KernelFactory factory) {
    return put(new OpKernel(op, null, rule, factory));
  }

  /** Adds the kernel of one of TensorFlow's ops, when there is nothing to prepare. */
  @CanIgnoreReturnValue
  public OpKernel addPlain(String op, ShapeRule rule, Kernel kernel) {
    return add(op, rule, _ -> kernel);
  }

  /** Adds an op that TensorFlow lacks, with a signature in {@link SignatureSyntax}. */
  @CanIgnoreReturnValue
  public OpKernel define(String signature, ShapeRule rule, KernelFactory factory) {
    return define(SignatureSyntax.parse(signature), rule, factory);
  }

  /** Adds an op that TensorFlow lacks. */
  @CanIgnoreReturnValue
  public OpKernel define(OpSignature signature, ShapeRule rule, KernelFactory factory) {
    return put(new OpKernel(signature.name(), signature, rule, factory));
  }

  private OpKernel put(OpKernel kernel) {
    if (byName.putIfAbsent(kernel.name(), kernel) != null) {
      throw StatusCode.ALREADY_EXISTS.error("Op %s already has a kernel.", kernel.name());
    }
    return kernel;
  }

  public Collection<OpKernel> all() {
    return Collections.unmodifiableCollection(byName.values());
  }
}
