/** Places the nodes of a function on a cluster's devices, and splits it into a part for each. */
@NullMarked
package dev.millrace.cluster.partition;

import org.jspecify.annotations.NullMarked;
