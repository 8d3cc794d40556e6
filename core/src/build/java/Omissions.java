import java.util.Set;
import java.util.regex.Pattern;

/** The registered ops that {@code Raw} leaves out. */
final class Omissions {
  private static final Pattern INTERNAL = Pattern.compile("^_|TPU|Tpu|XLA|Xla");

  /** TensorFlow registers these for its own unit tests. */
  private static final String TEST_OPS =
      """
      A Attr AttrBool AttrBoolList AttrDefault AttrEmptyListDefault AttrEnum AttrEnumList
      AttrFloat AttrListDefault AttrListMin AttrListTypeDefault AttrMin AttrPartialShape
      AttrPartialShapeList AttrShape AttrShapeList AttrTypeDefault B Binary ComplexStruct
      CopyOp DefaultAttrs DevicePlacementOp DtypeWithDefaultOp FiveFloatOutputs FloatInput
      FloatOutput FloatOutputStringOutput Foo1 Foo2 Foo3 FuncAttr FuncListAttr GetDeadline
      GraphDefVersion InPolymorphicTwice Int64Output IntAttr IntInput IntInputFloatInput
      IntInputIntOutput IntOutput IntOutputFloatOutput IsResourceHandleRefCounting
      IsTensorFloat32Enabled KernelLabel KernelLabelRequired ListInput ListOutput
      MakeWeakResourceHandle MixedStruct NInPolymorphicTwice NInTwice NInTwoTypeVariables
      NIntsIn NIntsOut NIntsOutDefault NPolymorphicIn NPolymorphicOut NPolymorphicOutDefault
      NPolymorphicRestrictIn NPolymorphicRestrictOut Namespace>TestStringOutput None Old
      OpWithDefaultAttr OpWithFutureDefaultAttr OutT OutTypeList OutTypeListRestrict
      Polymorphic PolymorphicDefaultOut PolymorphicOut RefIn RefInputFloatInput
      RefInputFloatInputIntOutput RefInputIntInput RefOut RefOutput RefOutputFloatOutput
      RequiresOlderGraphVersion ReservedAttr ReservedInput ResourceCreateOp
      ResourceInitializedOp ResourceUsingOp Restrict Simple SimpleStruct SleepIdentityOp
      SleepOp StringListAttr StubResourceHandleOp TestAttr TestStringOutput TwoFloatInputs
      TwoFloatInputsFloatOutput TwoFloatInputsIntOutput TwoFloatOutputs TwoIntInputs
      TwoIntOutputs TwoRefsIn TypeList TypeListRestrict TypeListTwice Unary
      """;

  private static final Set<String> NAMES = Set.of(TEST_OPS.split("\\s+"));

  private Omissions() {}

  static boolean include(String op) {
    return NAMES.contains(op) || INTERNAL.matcher(op).find();
  }
}
