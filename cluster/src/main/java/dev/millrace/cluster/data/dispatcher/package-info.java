/** The data service's dispatcher: its journal, its jobs, and the snapshots that it leads. */
@NullMarked
package dev.millrace.cluster.data.dispatcher;

import org.jspecify.annotations.NullMarked;
