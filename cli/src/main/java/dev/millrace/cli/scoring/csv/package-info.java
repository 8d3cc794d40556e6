/** Reads CSV as people save it, and writes CSV that is safe in a spreadsheet. */
@NullMarked
package dev.millrace.cli.scoring.csv;

import org.jspecify.annotations.NullMarked;
