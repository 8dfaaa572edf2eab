//! The `-XX:` options.

use std::time::Duration;

use super::OptionError::{self, Invalid, Unrecognized};
use super::without_effect::{self, lists};
use super::{Options, compile_command, parse_size};

/// How an option is written, and what it does. `None` refuses a value.
enum Setter {
    /// `-XX:+Name` and `-XX:-Name`
    Switch(fn(&mut Options, bool)),
    /// `-XX:Name=64m`
    Number(fn(&mut Options, usize) -> Option<()>),
    /// `-XX:Name=text`
    Text(fn(&mut Options, &str) -> Option<()>),
    /// The same, with errors of its own.
    Command(fn(&mut Options, &str) -> Result<(), OptionError>),
}

use Setter::{Command, Number, Switch, Text};

fn setter(name: &str) -> Option<Setter> {
    fn set<T>(place: &mut T, value: T) -> Option<()> {
        *place = value;
        Some(())
    }

    Some(match name {
        "TieredCompilation" => Switch(|o, on| o.flags.tiered = on),
        "BackgroundCompilation" => Switch(|o, on| o.flags.background_compilation = on),
        "TieredStopAtLevel" => Number(|o, level| {
            o.flags.compile &= level > 0;
            set(&mut o.flags.optimize, level == 4).filter(|()| level <= 4)
        }),
        "CompileThreshold" => Number(|o, count| set(&mut o.flags.compile_threshold, Some(count.try_into().ok()?))),
        "Inline" => Switch(|o, on| o.flags.inline = on),
        "MaxInlineSize" => Number(|o, size| set(&mut o.flags.max_inline_size, Some(size))),
        "UseOnStackReplacement" => Switch(|o, on| o.flags.on_stack_replacement = on),
        "CompileCommand" => Command(compile_command::apply),
        "CompileCommandFile" => Command(compile_command::apply_file),
        "CompileOnly" => Command(compile_command::apply_compile_only),

        "MaxHeapSize" => Number(|o, size| set(&mut o.flags.max_heap_size, Some(size))),
        "InitialHeapSize" => Number(|o, size| set(&mut o.flags.initial_heap_size, Some(size).filter(|&size| size > 0))),
        "ParallelGCThreads" => {
            Number(|o, count| set(&mut o.flags.parallel_gc_threads, Some(count).filter(|&it| it > 0)))
        }
        "UseSerialGC" => Switch(|o, on| o.collect_serially = on),
        "IdleGCDelay" => Number(|o, millis| set(&mut o.flags.idle_gc_delay, Duration::from_millis(millis as u64))),
        "MaxMetadataSize" => Number(|o, size| set(&mut o.flags.max_metadata_size, size)),
        "MaxMetaspaceSize" => Number(|o, size| set(&mut o.flags.max_metadata_size, metadata_for_metaspace(size))),
        "MaxRAM" => Number(|o, size| set(&mut o.max_ram, Some(size))),
        "MaxRAMPercentage" => Text(|o, text| {
            set(&mut o.flags.max_ram_percentage, text.parse().ok().filter(|share| (0.0..=100.0).contains(share))?)
        }),
        "MaxDirectMemorySize" => Number(|o, size| {
            o.set_property("sun.nio.MaxDirectMemorySize", &size.to_string());
            Some(())
        }),
        "ThreadStackSize" => Number(|o, kilobytes| o.set_stack_size(kilobytes.checked_mul(1024)?, "").ok()),
        "MaxJavaStackTraceDepth" => Number(|o, depth| set(&mut o.flags.max_stack_trace_depth, depth)),
        "BytecodeVerificationRemote" => Switch(|o, on| o.flags.verify_classes = on),
        "BytecodeVerificationLocal" => Switch(|o, on| o.flags.verify_boot_classes = on),
        "AllowRedefinitionToAddDeleteMethods" => Switch(|o, on| o.flags.redefinition_adds_methods = on),
        "ShowHiddenFrames" => Switch(|o, on| o.flags.show_hidden_frames = on),
        "ShowCarrierFrames" => Switch(|o, on| o.flags.show_carrier_frames = on),
        "CompactStrings" => Switch(|o, on| o.flags.compact_strings = on),
        "VMContinuations" => Switch(|o, on| o.flags.continuations = on),
        "AutoBoxCacheMax" => Number(|o, high| {
            o.set_property("java.lang.Integer.IntegerCache.high", &high.to_string());
            Some(())
        }),
        "ActiveProcessorCount" => Text(|o, text| {
            set(&mut o.active_processors, usize::try_from(text.parse::<i32>().ok()?).ok().filter(|&count| count > 0))
        }),
        "UseContainerSupport" => Switch(|o, on| o.ignore_container = !on),
        "ReduceSignalUsage" => Switch(|o, on| o.reduce_signals = on),
        "AutoCreateSharedArchive" => Switch(|o, on| o.flags.archive_application = on),
        "DisableExplicitGC" => Switch(|o, on| o.ignore_explicit_gc = on),
        "ExitOnOutOfMemoryError" => Switch(|o, on| o.flags.exit_on_out_of_memory = on),
        "CrashOnOutOfMemoryError" => Switch(|o, on| o.flags.crash_on_out_of_memory = on),
        "OnOutOfMemoryError" => Text(|o, command| set(&mut o.flags.on_out_of_memory, Some(command.to_owned()))),
        "HeapDumpOnOutOfMemoryError" => Switch(|o, on| o.flags.dump_heap_on_out_of_memory = on),
        "HeapDumpPath" => Text(|o, path| set(&mut o.flags.heap_dump_path, path.to_owned())),
        "RestrictContended" => Switch(|o, on| o.flags.restrict_contended = on),
        "ShowCodeDetailsInExceptionMessages" => Switch(|o, on| o.plain_null_messages = !on),
        "EnableDynamicAgentLoading" => Switch(|o, on| o.tools.dynamic_agents = Some(on)),
        "DisableAttachMechanism" => Switch(|o, on| o.tools.refuse_attaching = on),
        "UsePerfData" => Switch(|o, on| o.tools.no_counters = !on),
        "PerfDisableSharedMem" => Switch(|o, on| o.tools.private_counters = on),
        "ErrorFile" => Text(|o, path| set(&mut o.error_file, Some(path.to_owned()))),

        "DeoptimizeALot" => Switch(|o, on| o.flags.deoptimize_a_lot = on),
        "DeoptimizeALotInterval" => {
            Number(|o, count| set(&mut o.flags.deoptimize_a_lot_interval, count.try_into().ok()?))
        }
        "GCALotInterval" => Number(|o, count| {
            set(&mut o.flags.gc_a_lot_interval, Some(count.try_into().ok()?).filter(|&count| count > 0))
        }),
        "ClassUnloading" => Switch(|o, on| o.flags.class_unloading = on),
        "ParallelGCALot" => Switch(|o, on| o.flags.parallel_gc_a_lot = on),
        "VerifyAfterGC" => Switch(|o, on| o.flags.verify_after_gc = on),
        "AbortVMOnCompilationFailure" => Switch(|o, on| o.flags.abort_on_compilation_failure = on),

        "DisplayVMOutputToStderr" => Switch(|o, on| o.flags.output_to_stderr = on),
        "DisplayVMOutputToStdout" => Switch(|o, on| o.flags.output_to_stderr &= !on),
        "LogClassLoadingCauseFor" => Text(|o, part| set(&mut o.flags.log_loading_cause_for, Some(part.to_owned()))),
        "PrintCompilation" => Switch(|o, on| o.flags.print_compilation = on),
        "PrintInlining" => Switch(|o, on| o.flags.print_inlining = on),
        "PrintEscapeAnalysis" => Switch(|o, on| o.flags.print_escape_analysis = on),
        "PrintEliminateAllocations" => Switch(|o, on| o.flags.print_eliminate_allocations = on),
        "PrintEliminateLocks" => Switch(|o, on| o.flags.print_eliminate_locks = on),
        "PrintOptimizePtrCompare" => Switch(|o, on| o.flags.print_optimize_ptr_compare = on),
        "PrintPhases" => Switch(|o, on| o.flags.print_phases = on),
        "VerifyCompiler" => Switch(|o, on| o.flags.verify_compiler = on),
        "DisablePhases" => Text(|o, names| {
            o.flags.disabled_phases.extend(names.split(',').map(String::from));
            Some(())
        }),
        "UseGVN" => Switch(|o, on| switch_phases(o, on, &["numbering", "conditions", "thread"])),
        "EliminateLoads" => Switch(|o, on| switch_phases(o, on, &["loads", "stores", "promote"])),
        "DoEscapeAnalysis" => Switch(|o, on| switch_phases(o, on, &["escape", "elide-locks"])),
        "EliminateAllocations" => Switch(|o, on| switch_phases(o, on, &["escape"])),
        "EliminateLocks" => Switch(|o, on| switch_phases(o, on, &["coarsen-locks", "elide-locks"])),
        "EliminateNestedLocks" => Switch(|o, on| switch_phases(o, on, &["nested-locks"])),
        "OptimizePtrCompare" => Switch(|o, on| switch_phases(o, on, &["pointer-comparison"])),
        "UseLoopInvariantCodeMotion" => Switch(|o, on| switch_phases(o, on, &["hoist", "promote", "peel"])),
        "UseSuperWord" => Switch(|o, on| switch_phases(o, on, &["vectorize"])),
        "UseAVX" => Number(|o, level| set(&mut o.flags.use_avx, level.try_into().ok().filter(|&level| level <= 3)?)),
        "MaxVectorSize" => Number(|o, size| {
            // As on the stock JVM, a size that no vector has means the largest.
            let size = u32::try_from(size).ok()?;
            set(&mut o.flags.max_vector_size, Some(size).filter(|&size| size == 0 || size.is_power_of_two()))
        }),
        "LoopUnrollLimit" => Number(|o, limit| set(&mut o.flags.loop_unroll_limit, Some(limit))),
        "PrintCounters" => Switch(|o, on| o.flags.print_counters = on),
        "DumpPerfMap" | "DumpPerfMapAtExit" => Switch(|o, on| o.flags.perf_map = on),
        "JitDumpPath" => Text(|o, folder| set(&mut o.flags.jitdump_folder, Some(folder.into()))),
        "DebuggerSymbols" => Switch(|o, on| o.flags.debugger_symbols = Some(on)),
        "PrintAssembly" => Switch(|o, on| o.flags.print_assembly = on),
        "DumpReplayDataOnError" => Switch(|o, on| o.flags.record_failed_compilations = on),

        // With a plus, these have been seen to already.
        "FlightRecorder" | "IgnoreUnrecognizedVMOptions" | "PrintGC" | "PrintGCDetails" => Switch(|_, _| ()),
        // Graal's command lines run as they are, with Calix's own compiler.
        "EnableJVMCI" | "EnableJVMCIProduct" | "UseJVMCICompiler" | "UseJVMCINativeLibrary" | "UseGraalJIT" => {
            Switch(|_, _| ())
        }
        _ if lists(without_effect::SWITCHES, name) => Switch(|_, _| ()),
        _ if lists(without_effect::VALUES, name) => Text(|_, _| Some(())),
        _ => return None,
    })
}

/// A limit under which whatever fits into that much of the stock VM's metaspace surely fits, and a leak still ends.
fn metadata_for_metaspace(size: usize) -> usize {
    /// The stock VM does not count the classes that it maps from its archive.
    const OF_JDK: usize = 32 << 20;
    /// With their class files and profiles, the classes of `javac` take twice as much here.
    const FACTOR: usize = 8;
    size.saturating_mul(FACTOR).saturating_add(OF_JDK)
}

/// A phase that two switches have turned off is listed twice, so that one of them cannot turn it on again.
fn switch_phases(options: &mut Options, on: bool, names: &[&str]) {
    let disabled = &mut options.flags.disabled_phases;
    for &name in names {
        if !on {
            disabled.push(name.to_owned());
        } else if let Some(index) = disabled.iter().position(|other| other == name) {
            disabled.remove(index);
        }
    }
}

/// `setting` is what follows `-XX:`.
pub(super) fn apply(options: &mut Options, setting: &str) -> Result<(), OptionError> {
    let sign = setting.chars().next().filter(|sign| ['+', '-'].contains(sign));
    let shown = &setting[usize::from(sign.is_some())..];
    let (name, value) = shown.split_once('=').map_or((shown, None), |(name, value)| (name, Some(value)));
    let setter = setter(name).ok_or_else(|| Unrecognized(format!("Unrecognized VM option '{shown}'")))?;
    let accepted = match (setter, sign, value) {
        (Switch(set), Some(sign), None) => {
            set(options, sign == '+');
            Some(())
        }
        (Switch(_), None, _) => return Err(Invalid(format!("Missing +/- setting for VM option '{shown}'"))),
        (Number(_) | Text(_) | Command(_), Some(_), _) => {
            return Err(Invalid(format!("Unexpected +/- setting in VM option '{shown}'")));
        }
        (Number(set), None, Some(text)) => parse_size(text).and_then(|number| set(options, number)),
        (Text(set), None, Some(text)) => set(options, text),
        (Command(apply), None, Some(text)) => return apply(options, text),
        _ => None,
    };
    accepted.ok_or_else(|| {
        let range = value.and_then(|value| range_complaint(name, value)).unwrap_or_default();
        Invalid(format!("{range}Improperly specified VM option '{shown}'"))
    })
}

/// The line that comes first if a refused value is a number.
fn range_complaint(name: &str, value: &str) -> Option<String> {
    let (kind, value, range) = match name {
        "TieredStopAtLevel" => ("intx", parse_size(value)?.to_string(), "0 ... 4"),
        "UseAVX" => ("int", parse_size(value)?.to_string(), "0 ... 3"),
        "ThreadStackSize" => ("intx", parse_size(value)?.to_string(), "0 ... 1048576"),
        "MaxRAMPercentage" => ("double", format!("{:.6}", value.parse::<f64>().ok()?), "0.000000 ... 100.000000"),
        _ => return None,
    };
    Some(format!("{kind} {name}={value} is outside the allowed range [ {range} ]\n"))
}
