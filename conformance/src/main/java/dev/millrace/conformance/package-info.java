/**
 * Answers recorded op cases on standard input, so that a checker can compare them with TensorFlow's
 * answers.
 */
@NullMarked
package dev.millrace.conformance;

import org.jspecify.annotations.NullMarked;
