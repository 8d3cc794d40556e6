package dev.millrace.cli;

import dev.millrace.Device;
import dev.millrace.accelerator.plugin.Plugin;
import dev.millrace.model.ModelLoader;
import dev.millrace.model.SavedModel;
import dev.millrace.spi.CustomOp;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options that say which model is meant. */
final class ModelOptions {
  @Parameters(paramLabel = "MODEL", description = "A SavedModel folder, or a frozen graph's file.")
  Path path = Path.of("");

  @Option(
      names = "--tags",
      paramLabel = "A,B",
      description = "The tags of the meta graph. Default: the only one, or else 'serve'.")
  @Nullable String tags;

  @Option(
      names = "--device",
      paramLabel = "NAME",
      description = "An accelerator, such as GPU:0, for the ops that it has kernels for.")
  @Nullable String device;

  ModelLoader loader() {
    return loader(tags, device);
  }

  /** Returns a loader that has the plugins' ops. */
  static ModelLoader loader(@Nullable String tags, @Nullable String device) {
    ModelLoader loader =
        device == null ? SavedModel.loader() : SavedModel.loader().device(Device.of(device));
    for (Plugin plugin : Plugin.loaded()) {
      for (CustomOp op : plugin.customOps()) {
        loader = loader.op(op);
      }
    }
    return tags == null
        ? loader
        : loader.tags(tags.isBlank() ? new String[0] : tags.strip().split(" *, *"));
  }
}
