/**
 * Training: optimizers, a few layers, losses, and a loop that runs each step as one compiled plan.
 */
@NullMarked
package dev.millrace.nn;

import org.jspecify.annotations.NullMarked;
