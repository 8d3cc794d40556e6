package dev.millrace.accelerator.opencl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.accelerator.lowering.KernelTable;
import dev.millrace.ops.ElementFunction;
import dev.millrace.types.MillraceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** What can be checked on a machine that has no OpenCL. */
class WithoutDriverTest {
  @Test
  void aMissingLoaderSaysWhatToInstall() {
    assertThatThrownBy(() -> Driver.load(List.of("libNoSuchOpenCL.so")))
        .isInstanceOf(MillraceException.class)
        .hasMessageContainingAll("libNoSuchOpenCL.so", "pocl-opencl-icd");
  }

  @Test
  void theManualListsExactlyTheOpsOfTheDevice() throws IOException {
    String page = Files.readString(Path.of("../docs/accelerators.md"));
    int table = page.indexOf("| Family |");
    String rows = page.substring(table, page.indexOf("\n\n", table));
    assertThat(Pattern.compile("`(\\w+)`").matcher(rows).results().map(match -> match.group(1)))
        .containsExactlyInAnyOrderElementsOf(
            new KernelTable(true)
                .ops().stream()
                    .filter(op -> !op.startsWith("_") && !ElementFunction.isDefined(op))
                    .toList());
  }
}
