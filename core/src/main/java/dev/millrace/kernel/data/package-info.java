/**
 * TensorFlow's datasets. A dataset op gives a {@link dev.millrace.kernel.data.HostDataset}, which
 * remembers the op and its inputs, so any pipeline can be written as a graph and sent. Iterating is
 * a chain of plain method calls, with threads only where a stage reads ahead.
 */
@NullMarked
package dev.millrace.kernel.data;

import org.jspecify.annotations.NullMarked;
