/** Loads SavedModels and frozen graphs, and calls them from any thread. */
@NullMarked
package dev.millrace.model;

import org.jspecify.annotations.NullMarked;
