/** The methods of TensorFlow's eager and worker services, and tensors as they travel in them. */
@NullMarked
package dev.millrace.cluster.wire;

import org.jspecify.annotations.NullMarked;
