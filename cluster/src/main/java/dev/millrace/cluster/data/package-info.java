/** What the data service's dispatcher, workers and clients share: calls, splits and folders. */
@NullMarked
package dev.millrace.cluster.data;

import org.jspecify.annotations.NullMarked;
