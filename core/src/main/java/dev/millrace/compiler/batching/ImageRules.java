package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.graph.Attributes;
import dev.millrace.types.Shape;
import java.util.List;

/** Ops on a batch of images, which treat each image alone. */
final class ImageRules {
  private ImageRules() {}

  static void register(Rules rules) {
    rules.add(
        """
        AvgPool AvgPool3D Conv Conv2D Conv3D DepthToSpace DepthwiseConv2dNative Dilation2D
        ExtractImagePatches ExtractVolumePatches LRN MaxPool MaxPool3D ResizeArea ResizeBicubic
        ResizeBilinear ResizeNearestNeighbor ScaleAndTranslate SpaceToDepth
        """,
        step -> step.set(images(step, step.onlyRows())));
    rules.add("AdjustContrastv2 AdjustHue AdjustSaturation", step -> AxisRules.inner(step, 3));
    rules.add("HSVToRGB RGBToHSV", step -> AxisRules.inner(step, 1));
    rules.add("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", ImageRules::batchNorm);
    rules.add(
        "Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput",
        ImageRules::transposedConvolution);
    rules.add("SpaceToBatchND", ImageRules::spaceToBatch);
    rules.add("BatchToSpaceND", ImageRules::batchToSpace);
    rules.add("CombinedNonMaxSuppression", ImageRules::suppress);
  }

  private static Rows images(Step step, Rows rows) {
    Attributes attrs = step.attrs();
    step.require(rows.axis() == 0 && rows.group() == null, Step.CROSSES_ROWS);
    step.require(!attrs.has("batch_dims") || attrs.getInt("batch_dims") > 0, Step.CROSSES_ROWS);
    for (String window : List.of("ksize", "ksizes", "strides")) {
      long[] sizes = attrs.has(window) ? attrs.getLongs(window) : new long[0];
      step.require(sizes.length == 0 || sizes[0] == 1, Step.CROSSES_ROWS);
    }
    return rows;
  }

  /** Keras normalizes a layer with this op in training mode, with the rows as its channels. */
  private static void batchNorm(Step step) {
    if (!step.attrs().getBoolean("is_training")) {
      step.set(0, images(step, step.onlyRows()));
      return;
    }
    Rows rows = step.rows(0);
    int channels = step.attrs().getString("data_format").startsWith("NC") ? 1 : step.rank(0) - 1;
    step.require(rows.axis() == channels, "normalizes by the statistics of the batch");
    step.match(rows.at(0), step.commonRows(1, 3));
    step.require(step.isEmpty(3) && step.isEmpty(4), Step.FIXES_COUNT);
    step.set(0, rows);
  }

  private static void transposedConvolution(Step step) {
    Rows rows = images(step, step.rows(2));
    step.same(1);
    boolean isSpatial = step.input(0).isSame() && step.shape(0).elementCount() == 2;
    step.require(isSpatial || IndexRules.isRowCount(step, 0, 0, rows), Step.FIXES_COUNT);
    step.set(rows);
  }

  /** The blocks become the outer part of the first axis. */
  private static void spaceToBatch(Step step) {
    Rows rows = images(step, step.onlyRows());
    step.set(new Rows(0, rows.outer() * blocks(step), Shape.UNKNOWN));
  }

  private static void batchToSpace(Step step) {
    Rows rows = images(step, step.onlyRows());
    step.require(rows.outer() % blocks(step) == 0, Step.CROSSES_ROWS);
    step.set(new Rows(0, rows.outer() / blocks(step), Shape.UNKNOWN));
  }

  private static long blocks(Step step) {
    long count = Shape.of(step.constant(1).toLongs()).elementCount();
    step.require(count > 0, "has an empty block");
    return count;
  }

  private static void suppress(Step step) {
    step.sameFrom(2);
    step.set(images(step, step.commonRows(0, 2)));
  }
}
