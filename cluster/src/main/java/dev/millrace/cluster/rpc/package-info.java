/** gRPC as every server and client here uses it: addresses, TLS, limits, deadlines and errors. */
@NullMarked
package dev.millrace.cluster.rpc;

import org.jspecify.annotations.NullMarked;
