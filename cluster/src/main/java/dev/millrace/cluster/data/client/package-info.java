/** Reads the elements that the data service's workers produce. */
@NullMarked
package dev.millrace.cluster.data.client;

import org.jspecify.annotations.NullMarked;
