/**
 * Input pipelines, built of TensorFlow's dataset ops: {@link dev.millrace.data.Dataset} is where to
 * start.
 */
@NullMarked
package dev.millrace.data;

import org.jspecify.annotations.NullMarked;
