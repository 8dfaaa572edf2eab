//! `HotSpotDiagnosticMXBean.getVMOption`, which libraries ask in order to size objects and to choose their ways.

use calix_runtime::classes::boot_class;
use calix_runtime::{BasicType, Handle, Thread, Throws, flags};
use calix_tiers::{avx_level, max_vector_size};

use crate::natives::Natives;
use crate::natives::build::string_array;
use crate::natives::reflect::new_box;
use crate::options::options;
use crate::x86::has_sse4a;

pub(in crate::natives) const NATIVES: &[Natives] = &[natives!("com/sun/management/internal/Flag" {
    "initialize" => |_: &mut Thread| (),
    "getInternalFlagCount" => |_: &mut Thread| known().len() as i32,
    "getAllFlagNames" => |t: &mut Thread| string_array(t, &known().iter().map(|(name, _)| name).collect::<Vec<_>>()),
    "getFlags" => describe,
})];

enum Setting {
    Switch(bool),
    Number(usize),
    Text(&'static str),
}

fn known() -> Vec<(&'static str, Setting)> {
    use Setting::{Number, Switch, Text};
    let flags = flags();
    let direct_limit = options().properties.iter().rfind(|(key, _)| key == "sun.nio.MaxDirectMemorySize");
    let collectors = ["UseSerialGC", "UseParallelGC", "UseG1GC", "UseZGC", "UseShenandoahGC"];
    let mut known = vec![
        ("UseCompressedOops", Switch(true)),
        ("UseCompressedClassPointers", Switch(true)),
        ("UseCompactObjectHeaders", Switch(true)),
        ("CompactStrings", Switch(flags.compact_strings)),
        ("ObjectAlignmentInBytes", Number(calix_layout::object::ALIGNMENT)),
        ("RestrictContended", Switch(flags.restrict_contended)),
        // Each thread has a stack of its locks.
        ("LockingMode", Number(2)),
        ("TieredCompilation", Switch(flags.tiered)),
        ("TieredStopAtLevel", Number(if flags.compile && flags.optimize { 4 } else { flags.compile.into() })),
        ("UseJVMCICompiler", Switch(false)),
        ("UseFMA", Switch(avx_level() > 0)),
        ("UseAVX", Number(avx_level())),
        ("UseXmmI2F", Switch(has_sse4a())),
        ("MaxVectorSize", Number(max_vector_size() as usize)),
        ("InitialHeapSize", Number(flags.initial_heap_size.unwrap_or(0))),
        ("MaxHeapSize", Number(flags.max_heap_size.unwrap_or(0))),
        ("MaxDirectMemorySize", Number(direct_limit.and_then(|(_, size)| size.parse().ok()).unwrap_or(0))),
        ("ThreadStackSize", Number(flags.thread_stack_size / 1024)),
        ("DisableExplicitGC", Switch(options().ignore_explicit_gc)),
        ("ExitOnOutOfMemoryError", Switch(flags.exit_on_out_of_memory)),
        ("CrashOnOutOfMemoryError", Switch(flags.crash_on_out_of_memory)),
        ("OnOutOfMemoryError", Text(flags.on_out_of_memory.as_deref().unwrap_or_default())),
        ("HeapDumpOnOutOfMemoryError", Switch(flags.dump_heap_on_out_of_memory)),
        ("HeapDumpPath", Text(&flags.heap_dump_path)),
    ];
    known.extend(collectors.map(|name| (name, Switch(false))));
    known
}

/// Fills `result` with the options that `names` lists or, if it is null, with all. Returns how many there are.
fn describe(t: &mut Thread, names: Option<Handle>, result: Handle) -> Throws<i32> {
    let is_wanted = |name: &str| {
        let Some(names) = names.map(|names| names.obj(t)) else { return true };
        (0..names.length()).filter_map(|index| names.element(index)).any(|wanted| wanted.to_rust_string() == name)
    };
    let wanted: Vec<_> = known().into_iter().filter(|(name, _)| is_wanted(name)).take(result.obj(t).length()).collect();
    for (index, (name, setting)) in wanted.iter().enumerate() {
        let flag = new_flag(t, name, setting)?;
        result.obj(t).set_element(index, Some(flag.obj(t)));
    }
    Ok(wanted.len() as i32)
}

fn new_flag(t: &mut Thread, name: &str, setting: &Setting) -> Throws<Handle> {
    let origins = boot_class(t, "com/sun/management/VMOption$Origin")?;
    origins.initialize(t)?;
    let origin = t.nullable(origins.mirror_object(t).get_ref(origins.field("OTHER").offset));
    let name = t.new_string(name)?;
    let value = match *setting {
        Setting::Switch(is_on) => new_box(t, BasicType::Boolean, is_on.into())?,
        Setting::Number(number) => new_box(t, BasicType::Long, (number as i64).into())?,
        Setting::Text(text) => Some(t.new_string(text)?),
    };
    let (is_writable, is_external) = (false, true);
    let class = boot_class(t, "com/sun/management/internal/Flag")?;
    let descriptor = "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V";
    t.construct(class, descriptor, &[name.into(), value.into(), is_writable.into(), is_external.into(), origin.into()])
}
