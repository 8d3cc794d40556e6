package dev.millrace.cli.scoring.feed;

import dev.millrace.cli.scoring.files.PixelScale;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * How the files that rows name are found and decoded.
 *
 * @param columns the columns that hold paths
 * @param isListing whether the rows are a folder's files, so that a row's place is its file's name
 * @param base where relative paths start, if not in the current folder
 * @param size the height and the width of images, where the user has named them
 * @param threads the most files to decode at once
 * @param check sees each file before it is read, and may end the run
 */
public record FileSettings(
    List<String> columns,
    boolean isListing,
    @Nullable Path base,
    @Nullable PixelScale scale,
    @Nullable Shape size,
    int threads,
    Consumer<Path> check) {}
