/**
 * Layers that turn raw columns into numbers for a model. They learn vocabularies and statistics
 * from a dataset, and keep them in checkpoints and exports. Start at {@link
 * dev.millrace.features.Features}.
 */
@NullMarked
package dev.millrace.features;

import org.jspecify.annotations.NullMarked;
