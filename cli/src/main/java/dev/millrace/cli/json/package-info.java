/** Reads tensors from JSON and writes them as JSON, for the commands and the REST server. */
@NullMarked
package dev.millrace.cli.json;

import org.jspecify.annotations.NullMarked;
