/** Lists a folder's files as rows, and decodes the images among them. */
@NullMarked
package dev.millrace.cli.scoring.files;

import org.jspecify.annotations.NullMarked;
