/**
 * The client's side of a cluster: who its tasks are, the tensors that they hold for it, and how ops
 * get there.
 */
@NullMarked
package dev.millrace.cluster.client;

import org.jspecify.annotations.NullMarked;
