/**
 * Serves models inside an application. A {@link dev.millrace.serving.ModelRepository} loads each
 * model's versions as they appear, and runs the calls of its {@link
 * dev.millrace.serving.ServedModel}s in batches, a bounded number at a time.
 */
@NullMarked
package dev.millrace.serving;

import org.jspecify.annotations.NullMarked;
