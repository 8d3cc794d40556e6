/** TensorFlow Serving's REST API on Jetty, with the routes for metrics and health. */
@NullMarked
package dev.millrace.cli.serve.rest;

import org.jspecify.annotations.NullMarked;
