//! `HotSpotDiagnosticMXBean.getVMOption`, which libraries ask in order to estimate the sizes of objects.

use calix_runtime::classes::boot_class;
use calix_runtime::{BasicType, Handle, Thread, Throws, Value, flags};

use crate::natives::Natives;
use crate::natives::build::string_array;
use crate::natives::reflect::new_box;

pub(in crate::natives) const NATIVES: &[Natives] = &[natives!("com/sun/management/internal/Flag" {
    "initialize" => |_: &mut Thread| (),
    "getInternalFlagCount" => |_: &mut Thread| known().len() as i32,
    "getAllFlagNames" => |t: &mut Thread| string_array(t, &known().map(|(name, _)| name)),
    "getFlags" => describe,
})];

/// An `Int` stands for a switch.
fn known() -> [(&'static str, Value); 8] {
    [
        ("UseCompressedOops", true.into()),
        ("UseCompressedClassPointers", true.into()),
        ("UseCompactObjectHeaders", true.into()),
        ("CompactStrings", true.into()),
        ("TieredCompilation", flags().tiered.into()),
        ("ObjectAlignmentInBytes", (calix_layout::object::ALIGNMENT as i64).into()),
        ("MaxHeapSize", (flags().max_heap_size.unwrap_or(0) as i64).into()),
        ("ThreadStackSize", (flags().thread_stack_size as i64 / 1024).into()),
    ]
}

/// Fills `result` with the options that `names` lists or, if it is null, with all. Returns how many there are.
fn describe(t: &mut Thread, names: Option<Handle>, result: Handle) -> Throws<i32> {
    let is_wanted = |name: &str| {
        let Some(names) = names.map(|names| names.obj(t)) else { return true };
        (0..names.length()).filter_map(|index| names.element(index)).any(|wanted| wanted.to_rust_string() == name)
    };
    let wanted: Vec<_> = known().into_iter().filter(|(name, _)| is_wanted(name)).take(result.obj(t).length()).collect();
    for (index, &(name, value)) in wanted.iter().enumerate() {
        let flag = new_flag(t, name, value)?;
        result.obj(t).set_element(index, Some(flag.obj(t)));
    }
    Ok(wanted.len() as i32)
}

fn new_flag(t: &mut Thread, name: &str, value: Value) -> Throws<Handle> {
    let origins = boot_class(t, "com/sun/management/VMOption$Origin")?;
    origins.initialize(t)?;
    let origin = t.nullable(origins.mirror_object(t).get_ref(origins.field("OTHER").offset));
    let name = t.new_string(name)?;
    let value = new_box(t, if value.is_wide() { BasicType::Long } else { BasicType::Boolean }, value)?;
    let (is_writable, is_external) = (false, true);
    let class = boot_class(t, "com/sun/management/internal/Flag")?;
    let descriptor = "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V";
    t.construct(class, descriptor, &[name.into(), value.into(), is_writable.into(), is_external.into(), origin.into()])
}
