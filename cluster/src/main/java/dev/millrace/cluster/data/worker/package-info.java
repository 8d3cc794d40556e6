/** The data service's worker: it runs pipelines, for readers and into snapshots. */
@NullMarked
package dev.millrace.cluster.data.worker;

import org.jspecify.annotations.NullMarked;
