package dev.millrace.accelerator.plugin;

import dev.millrace.proto.OpDeprecation;

/** The host functions by which a plugin defines an op. */
final class DefinitionFunctions {
  private static final String PREFIX = "TF_OpDefinitionBuilder";
  private static final Handles<OpBuilder> BUILDERS = new Handles<>(PREFIX);

  private DefinitionFunctions() {}

  static void define(HostFunctions host) {
    host.function("TF_NewOpDefinitionBuilder", a -> BUILDERS.add(new OpBuilder(a.string(0))));
    host.action(PREFIX + "AddInput", a -> op(a).inputs.add(a.string(1)));
    host.action(PREFIX + "AddOutput", a -> op(a).outputs.add(a.string(1)));
    host.action(PREFIX + "AddAttr", a -> op(a).attrs.add(a.string(1)));
    host.action(PREFIX + "SetIsCommutative", a -> op(a).properties.setIsCommutative(a.flag(1)));
    host.action(PREFIX + "SetIsAggregate", a -> op(a).properties.setIsAggregate(a.flag(1)));
    host.action(PREFIX + "SetIsStateful", a -> op(a).properties.setIsStateful(a.flag(1)));
    host.action(
        PREFIX + "SetAllowsUninitializedInput",
        a -> op(a).properties.setAllowsUninitializedInput(a.flag(1)));
    host.action(
        PREFIX + "Deprecated",
        a ->
            op(a)
                .properties
                .setDeprecation(
                    OpDeprecation.newBuilder()
                        .setVersion(a.integer(1))
                        .setExplanation(a.string(2))));
    host.action(PREFIX + "SetShapeInferenceFunction", a -> op(a).shapeFunction = a.get(1));
    host.action(
        "TF_RegisterOpDefinition", a -> OpRegistry.register(BUILDERS.remove(a.get(0)).build()));
    host.action("TF_DeleteOpDefinitionBuilder", a -> BUILDERS.delete(a.get(0)));
  }

  private static OpBuilder op(Arguments a) {
    return BUILDERS.get(a.get(0));
  }
}
