/** The model server behind {@code millrace serve}: its flags, its files, its start and its stop. */
@NullMarked
package dev.millrace.cli.serve;

import org.jspecify.annotations.NullMarked;
