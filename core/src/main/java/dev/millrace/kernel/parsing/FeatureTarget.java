package dev.millrace.kernel.parsing;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.types.Shape;

/** Where a {@link FeatureBatch} gets its defaults and puts its results, by a feature's numbers. */
interface FeatureTarget {
  HostTensor fallback(int input);

  /** Returns an output with arbitrary contents. */
  HostTensor allocate(int output, Shape shape);

  /** Tells whether the output for a ragged feature's row splits is to be left empty. */
  boolean omitsSplits(int output);

  /** The inputs and outputs of an op. */
  record OfCall(KernelCall call) implements FeatureTarget {
    @Override
    public HostTensor fallback(int input) {
      return call.input(input);
    }

    @Override
    public HostTensor allocate(int output, Shape shape) {
      return call.output(output, shape);
    }

    @Override
    public boolean omitsSplits(int output) {
      return call.outputShape(output).size(0) == 0;
    }
  }
}
