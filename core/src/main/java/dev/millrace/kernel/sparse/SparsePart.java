package dev.millrace.kernel.sparse;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Variant;

/** The indices, the values or the shape of a sparse tensor that is packed into three variants. */
public record SparsePart(HostTensor tensor) implements Variant {}
