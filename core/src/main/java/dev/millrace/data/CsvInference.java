package dev.millrace.data;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.strings.NumberSyntax;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Finds out which columns of CSV files hold numbers, by reading them all as text first. */
final class CsvInference {
  private CsvInference() {}

  /** Returns the format with every other named column of the header added. */
  static CsvFormat complete(CsvFormat format, List<Path> files) {
    require(!files.isEmpty(), "Columns cannot be inferred without a file.");
    List<String> others =
        CsvHeader.commonTo(files, format).stream()
            .filter(name -> !name.isBlank() && !format.columns.containsKey(name))
            .toList();
    Set<String> numeric = new HashSet<>();
    for (String name : others) {
      require(numeric.add(name), "%s has two columns named '%s'.", files.getFirst(), name);
    }
    Dataset texts = FileSources.csvRows(files, format.strings(others.toArray(String[]::new)));
    // A bad row is reported when the real dataset comes to it.
    try (DatasetIterator batches = texts.ignoreErrors().batch(1024).iterator()) {
      while (!numeric.isEmpty() && batches.hasNext()) {
        Element batch = batches.next();
        numeric.removeIf(name -> !holdsNumbers(batch.get(name)));
      }
    }
    return format
        .numbers(others.stream().filter(numeric::contains).toArray(String[]::new))
        .strings(others.stream().filter(name -> !numeric.contains(name)).toArray(String[]::new));
  }

  private static boolean holdsNumbers(Tensor fields) {
    HostTensor number = HostTensor.zeros(DType.FLOAT32, Shape.scalar());
    try {
      Arrays.stream(fields.toByteStrings())
          .filter(field -> !NumberSyntax.isBlank(field))
          .forEach(field -> NumberSyntax.parse(field, number, 0));
      return true;
    } catch (MillraceException _) {
      return false;
    }
  }
}
