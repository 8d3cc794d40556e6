package dev.millrace.cli.scoring.table;

import java.util.List;

/**
 * One row of a file.
 *
 * @param number where people find it, counting from 1: a spreadsheet's row, a line or a record
 */
public record Row(long number, List<Cell> cells) {}
