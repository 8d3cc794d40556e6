/** One task of a cluster: the contexts of its clients, and the services that run their ops. */
@NullMarked
package dev.millrace.cluster.worker;

import org.jspecify.annotations.NullMarked;
