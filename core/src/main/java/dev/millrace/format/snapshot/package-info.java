/**
 * Datasets on disk: files of elements, the folders that {@code save} writes, and the folders of
 * distributed snapshots.
 */
@NullMarked
package dev.millrace.format.snapshot;

import org.jspecify.annotations.NullMarked;
