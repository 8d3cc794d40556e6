/** TensorFlow Serving's gRPC services, on grpc-java. */
@NullMarked
package dev.millrace.cli.serve.grpc;

import org.jspecify.annotations.NullMarked;
