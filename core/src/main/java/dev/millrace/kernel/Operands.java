package dev.millrace.kernel;

import dev.millrace.host.HostTensor;
import dev.millrace.types.Shape;
import org.jspecify.annotations.Nullable;

/** The inputs and outputs of one run of an op, which is all that an accelerator's kernel needs. */
public interface Operands {
  int inputCount();

  int outputCount();

  HostTensor input(int index);

  /** Returns the shape that the op's shape rule gave an output. */
  Shape outputShape(int index);

  /** Tells whether anything uses an output. One that is not needed may be left unset. */
  boolean isNeeded(int index);

  /** Sets an output to a new tensor, an input, an alias of one, or scratch. */
  void setOutput(int index, HostTensor value);

  /** Returns the copy of an input that an earlier step has uploaded, or null. */
  default @Nullable HostTensor uploadOf(int index) {
    return null;
  }

  /** Offers the uploaded copy of an input to the later steps that read it. */
  default void offerUpload(int index, HostTensor copy) {}
}
