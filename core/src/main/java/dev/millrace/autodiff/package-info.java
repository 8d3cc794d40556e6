/**
 * Gradients: one table of rules, written against the public ops, that serves the tape, graphs and
 * traced functions.
 */
@NullMarked
package dev.millrace.autodiff;

import org.jspecify.annotations.NullMarked;
