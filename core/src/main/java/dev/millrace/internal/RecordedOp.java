package dev.millrace.internal;

import dev.millrace.Tensor;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.FunctionLibrary;
import java.util.List;

/**
 * One dispatched op. Its inputs are the very tensors that were passed, also where a trace captured
 * them.
 *
 * @param attrs complete, with those inferred and the defaults
 * @param library where the functions are that the op or its attributes name
 */
public record RecordedOp(
    String op,
    Attributes attrs,
    List<Tensor> inputs,
    List<Tensor> outputs,
    FunctionLibrary library) {}
