/**
 * The parts of optimizers and trainers: update rules, clipping, batches, the traced step, and the
 * state that a checkpoint resumes.
 */
@NullMarked
package dev.millrace.nn.training;

import org.jspecify.annotations.NullMarked;
