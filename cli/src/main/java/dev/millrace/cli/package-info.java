/** The {@code millrace} command: a class for each subcommand. */
@NullMarked
package dev.millrace.cli;

import org.jspecify.annotations.NullMarked;
