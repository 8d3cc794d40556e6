package dev.millrace.spi;

import dev.millrace.types.DType;
import java.util.List;

/**
 * One use of an op, as it is offered to an {@link Accelerator}. Tensors of lists are in line, and
 * the elements of all have a fixed size: ops on strings, resources and variants stay on the CPU.
 *
 * @param op the name of the op
 * @param node the name of the node; for an eager op, that of the op
 * @param attrs all of its attributes
 * @param inputTypes the dtype of each input
 * @param outputTypes the dtype of each output
 */
public record DeviceOp(
    String op, String node, OpAttributes attrs, List<DType> inputTypes, List<DType> outputTypes) {}
