/** Workers that run ops and pipelines for clients on other machines, on TensorFlow's protocols. */
@NullMarked
package dev.millrace.cluster;

import org.jspecify.annotations.NullMarked;
