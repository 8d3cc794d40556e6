package dev.millrace.kernel.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.FileAccess;
import dev.millrace.kernel.data.DatasetNode;
import dev.millrace.kernel.data.ElementIterator;
import dev.millrace.kernel.data.HostDataset;
import dev.millrace.kernel.data.IterationContext;
import dev.millrace.kernel.data.StateReader;
import dev.millrace.kernel.data.StateWriter;
import dev.millrace.types.StatusCode;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The names of the files that match each pattern in turn. Folders are left out. */
final class MatchingFilesDataset extends HostDataset {
  private final List<String> patterns;

  MatchingFilesDataset(DatasetNode node) {
    super(node, FileDataset.STRINGS);
    HostTensor given = node.tensor("patterns");
    patterns =
        Arrays.stream(given.strings(), 0, given.size()).map(p -> new String(p, UTF_8)).toList();
  }

  @Override
  public ElementIterator iterator(IterationContext context) {
    return new ElementIterator() {
      private final Deque<HostTensor[]> waiting = new ArrayDeque<>();
      private int expanded;
      private boolean owesAMatch = true;

      @Override
      public HostTensor @Nullable [] next() {
        FileAccess files = node().files();
        while (waiting.isEmpty() && expanded < patterns.size()) {
          context.cancellation().throwIfCancelled();
          files.matching(patterns.get(expanded++)).stream()
              .filter(name -> !Files.isDirectory(files.forReading(name)))
              .forEach(name -> waiting.add(FileDataset.element(name.getBytes(UTF_8))));
        }
        boolean hasNone = owesAMatch && waiting.isEmpty();
        owesAMatch = false;
        if (hasNone) {
          throw StatusCode.NOT_FOUND.error("No file matches %s.", patterns);
        }
        return waiting.poll();
      }

      @Override
      public void save(StateWriter state) {
        state.writeLong(expanded);
        state.writeBoolean(owesAMatch);
        state.writeElements(waiting);
      }

      @Override
      public void restore(StateReader state) {
        expanded = (int) state.readLong(0, patterns.size());
        owesAMatch = state.readBoolean();
        waiting.addAll(state.readElements());
      }

      @Override
      public void close() {}
    };
  }
}
