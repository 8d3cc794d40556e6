/** Writes the rows that get no score, in a form that can be mended and scored again. */
@NullMarked
package dev.millrace.cli.scoring.rejects;

import org.jspecify.annotations.NullMarked;
