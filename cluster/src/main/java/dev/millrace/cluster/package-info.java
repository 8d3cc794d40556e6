/** Workers that run ops for clients on other machines, on TensorFlow's own protocol. */
@NullMarked
package dev.millrace.cluster;

import org.jspecify.annotations.NullMarked;
